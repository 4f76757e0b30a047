//! Pieces of the sentences in reports. An explanation is hundreds of bytes a case, and `write!`
//! would take most of its time.

use crate::puzzle::Answer;
use crate::text::counted;

/// An answer with its unit: `3 flips`, or `Impossible`.
pub fn cost(answer: Answer, noun: &str) -> String {
    answer.number().map_or_else(|| answer.to_string(), |number| counted(number, noun))
}

#[inline(always)]
pub fn push<const PARTS: usize>(out: &mut Vec<u8>, parts: [&str; PARTS]) {
    parts.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
}

pub fn push_list(out: &mut Vec<u8>, numbers: &[u32]) {
    for (index, &number) in numbers.iter().enumerate() {
        if index > 0 {
            push(out, [", "]);
        }
        push(out, [digits().format(number)]);
    }
}

pub fn digits() -> itoa::Buffer {
    itoa::Buffer::new()
}
