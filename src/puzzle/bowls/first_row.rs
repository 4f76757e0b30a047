//! The top of a file of bowls, where a short line may be a count or a piece of one wrapped row.

use super::{Bowls, NUMBER_DIGITS, length_help, wrong_length};
use crate::puzzle::{Error, Refusal, Spot, Width};
use crate::text::counted;
use crate::text::{Alphabet, Bits, Lead, Reader};

/// Whether a number is written as a count would be.
pub fn could_be_count(lead: &Lead) -> bool {
    lead.digits.len() <= NUMBER_DIGITS && lead.value.to_string() == lead.digits
}

impl Bowls {
    /// Reads as far as it takes to know the count, if there is one. That may include the first row.
    pub(super) fn first_row<'a>(
        self,
        reader: &mut Reader,
        lead: Option<&'a Lead>,
    ) -> Result<(Option<&'a Lead>, Option<Bits>), Error> {
        let mut row = Bits::default();
        let first_line = match (lead, self.width) {
            (None, Width::Any) => return Ok((None, None)),
            (None, _) => {
                self.read_line(reader, &mut row)?;
                reader.line_spot()
            }
            (Some(lead), _) if Alphabet::DIGITS.spells(lead.digits.as_bytes()) => {
                lead.digits.bytes().for_each(|digit| row.push((digit - b'0').into(), 1));
                lead.spot.clone()
            }
            (Some(lead), Width::Any) => {
                let cause = "with a width of \"any\" every line is a row, and there is no count";
                let help = "remove the count, or set bowls.width or --width to the rows' length";
                return Err(Refusal::new(cause, help).at(lead.spot.clone()).into());
            }
            (Some(_), _) => return Ok((lead, None)),
        };
        let width = match self.width {
            _ if row.len() > self.limit => return Err(self.too_long().at(first_line).into()),
            Width::Exactly(width) if row.len() != width => width,
            _ => return Ok((None, Some(row))),
        };
        let count = lead.filter(|lead| could_be_count(lead));
        let mut wrap = Wrap::new(width, row.len(), first_line);
        // A second line is always read: it tells a count, and rows of another width.
        while (row.len() <= width || wrap.lines == 1) && reader.next_data()? {
            let is_lone_number = is_lone_number(reader, width);
            let mut line = Bits::default();
            let length = self.read_line(reader, &mut line)?;
            if count.is_some() && wrap.lines == 1 {
                if length == width {
                    return Ok((count, Some(line)));
                } else if length > row.len() {
                    return Err(wrong_length(reader, length, width).into());
                }
            }
            wrap.add(length, is_lone_number);
            line.iter().for_each(|bowl| row.push(bowl.into(), 1));
        }
        if row.len() > self.limit {
            return Err(self.too_long().into());
        }
        wrap.check(row.len(), reader.ended_mid_line())?;
        reader.note(format!("joined {} lines into one row", wrap.lines));
        Ok((None, Some(row)))
    }
}

/// Whether the line at the cursor is one number that could be an answer.
fn is_lone_number(reader: &Reader, width: usize) -> bool {
    let token = String::from_utf8_lossy(reader.token());
    let is_plain =
        token.parse::<usize>().is_ok_and(|value| value <= width && value.to_string() == token);
    is_plain && reader.tokens_ahead().nth(1).is_none()
}

/// The shape of the lines that may be one row.
struct Wrap {
    width: usize,
    first_line: Spot,
    first_length: usize,
    lines: usize,
    all_equal: bool,
    has_lone_number: bool,
}

impl Wrap {
    fn new(width: usize, first_length: usize, first_line: Spot) -> Self {
        let has_lone_number = first_length == 1;
        Self { width, first_line, first_length, lines: 1, all_equal: true, has_lone_number }
    }

    fn add(&mut self, length: usize, is_lone_number: bool) {
        self.lines += 1;
        self.all_equal &= length == self.first_length;
        self.has_lone_number |= is_lone_number;
    }

    /// Accepts the lines, of `total` bowls, if they can only be one row.
    fn check(&self, total: usize, ended_mid_line: bool) -> Result<(), Error> {
        let Self { width, first_length: length, .. } = *self;
        let is_column = self.all_equal && length == 1 && self.lines > 1;
        let are_rows = self.all_equal && length > 1 && self.lines > 1;
        let first_is_wrong = format!("{}, not {width}", counted(length, "bowl"));
        let (cause, help) = if total == width && are_rows {
            (
                format!("this is ambiguous: one wrapped row of {width} bowls, or rows of {length}"),
                format!("put one row on one line, or set bowls.width or --width to {length}"),
            )
        } else if total == width && self.has_lone_number && !is_column {
            let help = "a lone number could be a count or an answer, so it is not joined to the row: \
                        put the whole row on one line";
            (first_is_wrong, help.to_owned())
        } else if total == width {
            return Ok(());
        } else if is_column {
            let amount =
                if total < width { format!("only {total} of") } else { "more than".into() };
            let help = "a column is one whole row, with no count; write several rows one a line";
            (format!("a column of {amount} {width} bowls"), help.to_owned())
        } else if are_rows {
            (format!("rows of {length} bowls, not {width}"), length_help(length))
        } else if self.lines > 1 && total < width {
            (
                format!("{total} bowls on {} lines, not {width}", self.lines),
                "complete the row".into(),
            )
        } else {
            (first_is_wrong, length_help(length))
        };
        // The file may also have stopped inside the first row below a count.
        let may_grow = total < width || ended_mid_line && self.lines == 2 && total - length < width;
        Err(Refusal::new(cause, help).at(self.first_line.clone()).cut_short_if(may_grow).into())
    }
}
