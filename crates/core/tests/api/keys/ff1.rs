//! Our FF1 on machine words, against the `fpe` crate's on big integers.

use crate::seeded;
use aes::Aes128;
use aes::cipher::KeyInit;
use fpe::ff1::{FF1, FlexibleNumeralString};
use id_gen_core::keys::ff1::Ff1;
use rand::RngExt;

#[test]
fn every_domain_in_use_agrees_with_fpe() {
    let mut rng = seeded();
    let of_codes = [32, 23, 10].into_iter().flat_map(|radix| (7..=19).map(move |digits| (radix, digits)));
    for (radix, digits) in of_codes.chain([(2, 63)]) {
        let base = u128::from(radix);
        let numerals = |value: u128| (0..digits).rev().map(|place| (value / base.pow(place) % base) as u16).collect();
        let size = base.pow(digits);
        let random: [u128; 100] = rng.random();
        for value in [0, 1, size - 1].into_iter().chain(random.map(|value| value % size)) {
            let key: [u8; 16] = rng.random();
            let ours = Ff1::new(Aes128::new(&key.into()), radix, digits, &[]);
            let plain: Vec<u16> = numerals(value);
            let theirs = FF1::<Aes128>::new(&key, radix).unwrap().encrypt(&[], &FlexibleNumeralString::from(plain));
            let hidden = ours.encrypt(value);
            assert_eq!(numerals(hidden), Vec::from(theirs.unwrap()), "{value} in {digits} digits of radix {radix}");
            assert!(hidden < size);
            assert_eq!(ours.decrypt(hidden), value);
        }
    }
}
