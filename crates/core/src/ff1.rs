//! The FF1 permutation (NIST SP 800-38G) on machine words, for domains whose halves fit 63 bits.

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, consts::U16};

const ROUNDS: u8 = 10;

pub struct Ff1<Cipher = Aes128> {
    cipher: Cipher,
    /// The number of values of the left half, then of the right one.
    moduli: [u64; 2],
    half_bytes: u32,
    /// The MAC of everything before the last block, with that block's fixed bytes mixed in.
    prefix: u128,
}

impl<Cipher: BlockCipherEncrypt<BlockSize = U16>> Ff1<Cipher> {
    /// A permutation of the numbers below `radix` to the power of `digits`.
    pub fn new(cipher: Cipher, radix: u32, digits: u32, tweak: &[u8]) -> Self {
        let left_digits = digits / 2;
        let moduli = [left_digits, digits - left_digits].map(|digits| u64::from(radix).pow(digits));
        let half_bytes = (moduli[1] - 1).ilog2() / 8 + 1;

        let mut message = vec![1, 2, 1];
        message.extend(&radix.to_be_bytes()[1..]);
        message.extend([ROUNDS, left_digits as u8]);
        message.extend(digits.to_be_bytes());
        message.extend((tweak.len() as u32).to_be_bytes());
        message.extend(tweak);
        // Zeros up to a whole block, the last of which stand for the round and the half.
        message.resize((message.len() + 1 + half_bytes as usize).next_multiple_of(16), 0);

        let mut blocks = message.as_chunks().0.iter().map(|block| u128::from_be_bytes(*block));
        let header = blocks.next().unwrap_or_default();
        let prefix = blocks.fold(header, |mac, block| encrypt_block(&cipher, mac) ^ block);
        Self { cipher, moduli, half_bytes, prefix }
    }

    pub fn encrypt(&self, value: u128) -> u128 {
        let (mut left, mut right) = divide(value, self.moduli[1]);
        for round in 0..ROUNDS {
            let modulus = self.moduli[usize::from(round % 2)];
            let sum = left + self.round_value(round, right, modulus);
            (left, right) = (right, divide(sum.into(), modulus).1);
        }
        self.join(left, right)
    }

    pub fn decrypt(&self, value: u128) -> u128 {
        let (mut left, mut right) = divide(value, self.moduli[1]);
        for round in (0..ROUNDS).rev() {
            let modulus = self.moduli[usize::from(round % 2)];
            let difference = right + modulus - self.round_value(round, left, modulus);
            (left, right) = (divide(difference.into(), modulus).1, left);
        }
        self.join(left, right)
    }

    #[inline]
    fn round_value(&self, round: u8, half: u64, modulus: u64) -> u64 {
        let block = self.prefix ^ u128::from(round) << (8 * self.half_bytes) ^ u128::from(half);
        let bytes_kept = self.half_bytes.next_multiple_of(4) + 4;
        divide(encrypt_block(&self.cipher, block) >> (128 - 8 * bytes_kept), modulus).1
    }

    fn join(&self, left: u64, right: u64) -> u128 {
        u128::from(left) * u128::from(self.moduli[1]) + u128::from(right)
    }
}

#[inline]
fn encrypt_block(cipher: &impl BlockCipherEncrypt<BlockSize = U16>, block: u128) -> u128 {
    let mut block = block.to_be_bytes().into();
    cipher.encrypt_block(&mut block);
    u128::from_be_bytes(block.into())
}

/// Quotient and remainder. Every domain that id_gen prints is a power of two, and needs no division.
#[inline]
fn divide(value: u128, modulus: u64) -> (u64, u64) {
    if modulus & (modulus - 1) == 0 {
        ((value >> modulus.trailing_zeros()) as u64, value as u64 & (modulus - 1))
    } else {
        ((value / u128::from(modulus)) as u64, (value % u128::from(modulus)) as u64)
    }
}
