//! Check characters.

use super::digits::BASE36;

pub(super) const MISMATCH: &str = "its check character does not match, so a character is wrong";

/// The ISO 7064 MOD 37,36 check character of a text of `0-9` and `A-Z`.
pub fn mod_37_36(body: &str) -> char {
    // One step of the standard's recurrence, indexed by the running product plus a digit.
    const NEXT: [u8; 256] = {
        let mut next = [0; 256];
        let mut sum = 0;
        while sum < next.len() {
            next[sum] = (((sum + 35) % 36 + 1) * 2 % 37) as u8;
            sum += 1;
        }
        next
    };
    let value = |byte: u8| byte.wrapping_sub(if byte <= b'9' { b'0' } else { b'A' - 10 });
    let product = body.bytes().fold(36u8, |product, byte| NEXT[usize::from(product.wrapping_add(value(byte)))]);
    char::from(BASE36[usize::from(37 - product) % 36])
}

/// The check digit of a number's last `digits` base32 digits: their polynomial at x in GF(32),
/// times x. It catches every wrong digit and every swap of two neighbours, itself included.
pub fn base32(value: u128, digits: u32) -> u64 {
    const X5_X2_1: u64 = 0b10_0101;
    (0..digits).rev().fold(0, |check, place| {
        let doubled = (check ^ (value >> (5 * place)) as u64 & 31) << 1;
        doubled ^ ((doubled >> 5) * X5_X2_1)
    })
}
