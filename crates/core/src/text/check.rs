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

/// The polynomial of base32 digits at x in GF(32), times x. Like the next two, it catches every wrong digit and
/// every swap of two neighbours, itself included.
#[inline]
pub(super) fn base32(digits: &[u8]) -> u8 {
    const X5_X2_1: u8 = 0b10_0101;
    digits.iter().fold(0, |check, digit| {
        let doubled = (check ^ digit & 31) << 1;
        doubled ^ ((doubled >> 5) * X5_X2_1)
    })
}

/// ISO 7064's pure system, with the modulus 23 and the radix 2, for up to 50 digits.
#[inline]
pub(super) fn mod_23_2(digits: &[u8]) -> u8 {
    let sum = digits.iter().fold(0u64, |sum, digit| sum.wrapping_add((*digit).into()) << 1);
    ((24 - sum % 23) % 23) as u8
}

/// Verhoeff's check digit.
#[inline]
pub(super) fn verhoeff(digits: &[u8]) -> u8 {
    // The symmetries of a pentagon: 0 to 4 turn it, and 5 to 9 mirror it. Rows of 16 let a mask bound each index.
    const PRODUCT: [[u8; 16]; 16] = {
        let mut product = [[0; 16]; 16];
        let mut pair = 0;
        while pair < 100 {
            let (left, right) = (pair / 10, pair % 10);
            let turn = if left < 5 { left + right } else { left + 10 - right } % 5;
            product[left][right] = (turn + if (left < 5) == (right < 5) { 0 } else { 5 }) as u8;
            pair += 1;
        }
        product
    };
    // What a digit becomes at each place from the right: one more application of this permutation for each.
    const BY_PLACE: [[u8; 16]; 8] = {
        let mut by_place = [[1, 5, 7, 6, 2, 8, 3, 0, 9, 4, 0, 0, 0, 0, 0, 0]; 8];
        let mut pair = 10;
        while pair < 80 {
            let (place, digit) = (pair / 10, pair % 10);
            by_place[place][digit] = by_place[0][by_place[place - 1][digit] as usize];
            pair += 1;
        }
        by_place
    };
    let product = digits.iter().rev().enumerate().fold(0u8, |product, (place, digit)| {
        PRODUCT[usize::from(product & 15)][usize::from(BY_PLACE[place % 8][usize::from(digit & 15)] & 15)]
    });
    if product < 5 { (5 - product) % 5 } else { product }
}

/// ISO 7064's MOD 97-10: the digits and these two leave the remainder 1.
#[inline]
pub(super) fn mod_97_10(digits: impl Iterator<Item = u32>) -> u8 {
    (98 - digits.fold(0, |rest, digit| (rest * 10 + digit) % 97) * 100 % 97) as u8
}

/// Luhn's check digit. It catches every wrong digit, and every swap of neighbours but 09 and 90.
#[inline]
pub(super) fn luhn(digits: impl DoubleEndedIterator<Item = u32>) -> u8 {
    let weigh = |(place, digit): (usize, u32)| if place % 2 == 0 { digit * 2 % 10 + digit / 5 } else { digit };
    ((10 - digits.rev().enumerate().map(weigh).sum::<u32>() % 10) % 10) as u8
}
