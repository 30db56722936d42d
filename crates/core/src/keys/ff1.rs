//! The FF1 permutation (NIST SP 800-38G) on machine words, for domains whose halves fit 63 bits.

use aes::Aes128;
use aes::cipher::{BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, consts::U16};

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
        let prefix = blocks.fold(header, |mac, block| {
            let mut mac = mac.to_be_bytes().into();
            cipher.encrypt_block(&mut mac);
            u128::from_be_bytes(mac.into()) ^ block
        });
        Self { cipher, moduli, half_bytes, prefix }
    }

    pub fn encrypt(&self, value: u128) -> u128 {
        self.permute::<true, 1>([value])[0]
    }

    /// A round waits for the one before it, so a few values at once take little longer than one.
    pub fn encrypt_each<const COUNT: usize>(&self, values: [u128; COUNT]) -> [u128; COUNT] {
        self.permute::<true, COUNT>(values)
    }

    pub fn decrypt(&self, value: u128) -> u128 {
        self.permute::<false, 1>([value])[0]
    }

    fn permute<const FORWARDS: bool, const COUNT: usize>(&self, values: [u128; COUNT]) -> [u128; COUNT] {
        let mut halves = values.map(|value| divide(value, self.moduli[1]));
        // All ten rounds in one visit: readying the processor's AES unit costs more than a block does.
        self.cipher.encrypt_with_backend(Rounds::<_, FORWARDS, COUNT> { ff1: self, halves: &mut halves });
        halves.map(|(left, right)| self.join(left, right))
    }

    fn join(&self, left: u64, right: u64) -> u128 {
        u128::from(left) * u128::from(self.moduli[1]) + u128::from(right)
    }
}

struct Rounds<'a, Cipher, const FORWARDS: bool, const COUNT: usize> {
    ff1: &'a Ff1<Cipher>,
    halves: &'a mut [(u64, u64); COUNT],
}

impl<Cipher, const FORWARDS: bool, const COUNT: usize> BlockSizeUser for Rounds<'_, Cipher, FORWARDS, COUNT> {
    type BlockSize = U16;
}

impl<Cipher, const FORWARDS: bool, const COUNT: usize> BlockCipherEncClosure for Rounds<'_, Cipher, FORWARDS, COUNT> {
    #[inline(always)]
    fn call<Backend: BlockCipherEncBackend<BlockSize = U16>>(self, backend: &Backend) {
        let Ff1 { moduli, half_bytes, prefix, .. } = *self.ff1;
        let bits_dropped = 128 - 8 * (half_bytes.next_multiple_of(4) + 4);
        let mut halves = *self.halves;
        for step in 0..ROUNDS {
            let round = if FORWARDS { step } else { ROUNDS - 1 - step };
            let (modulus, start) = (moduli[usize::from(round % 2)], prefix ^ u128::from(round) << (8 * half_bytes));
            for (left, right) in &mut halves {
                let mut block = (start ^ u128::from(if FORWARDS { *right } else { *left })).to_be_bytes().into();
                backend.encrypt_block_inplace(&mut block);
                let value = divide(u128::from_be_bytes(block.into()) >> bits_dropped, modulus).1;
                (*left, *right) = if FORWARDS {
                    (*right, reduce(*left + value, modulus))
                } else {
                    (reduce(*right + modulus - value, modulus), *left)
                };
            }
        }
        *self.halves = halves;
    }
}

/// The remainder of a sum below twice the modulus.
#[inline(always)]
fn reduce(sum: u64, modulus: u64) -> u64 {
    sum.min(sum.wrapping_sub(modulus))
}

/// Quotient and remainder. The default domains are powers of two, and need no division.
#[inline(always)]
fn divide(value: u128, modulus: u64) -> (u64, u64) {
    if modulus & (modulus - 1) == 0 {
        ((value >> modulus.trailing_zeros()) as u64, value as u64 & (modulus - 1))
    } else if let (Ok(value), 1..) = (u64::try_from(value), modulus) {
        (value / modulus, value % modulus)
    } else {
        ((value / u128::from(modulus)) as u64, (value % u128::from(modulus)) as u64)
    }
}
