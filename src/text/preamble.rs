//! What may stand above the data: a pasted page, titles, and a count.

use super::title::Survey;
use super::{Error, LOOK_AHEAD, Next, Reader, syntax};
use crate::puzzle::{Refusal, Spot, Width, detect};
use crate::text::counted;

/// More lines of words than this are a document and not a heading.
const MOST_TITLES: u64 = 10_000;
/// A longer token cannot be a count, and might not fit in 64 bits.
const MOST_COUNT_DIGITS: usize = 18;

/// A number alone on the first line of data: usually the count of cases.
pub struct Lead {
    pub digits: String,
    pub value: u64,
    pub spot: Spot,
}

/// What has been passed over.
#[derive(Default)]
pub struct Skipped {
    /// The line that says `Sample Input`.
    pub sample_input: Option<u64>,
    pub comments: u64,
    titles: u64,
    pub first_data_line: u64,
    /// A title holds a zero byte, which suggests an image or an archive.
    pub looks_binary: bool,
}

impl Skipped {
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let page = self.sample_input.map(|line| {
            format!(
                "read only what follows `Sample Input` on line {line}, up to any `Sample Output`"
            )
        });
        let skipped = [(self.titles, "title line"), (self.comments, "comment")];
        let skipped = skipped.into_iter().filter(|(count, _)| *count > 0);
        page.into_iter()
            .chain(skipped.map(|(count, noun)| format!("skipped {}", counted(count, noun))))
    }
}

impl Reader<'_> {
    /// Moves to the first line that is data, or could be. False if there is none.
    pub fn skip_preamble(&mut self, width: Width) -> Result<bool, Error> {
        self.skip_page_above_sample()?;
        while self.next_data()? {
            if !self.skip_title(width)? {
                self.skipped.first_data_line = self.line;
                return Ok(true);
            }
            if self.skipped.titles > MOST_TITLES {
                return Err(detect::unrecognised().into());
            }
        }
        Ok(false)
    }

    pub fn skipped_titles(&self) -> bool {
        self.skipped.titles > 0
    }

    /// Takes the line at the cursor if it is one number.
    pub fn lead(&mut self) -> Result<Option<Lead>, Error> {
        let token = self.token();
        let is_number = token.len() <= MOST_COUNT_DIGITS && token.iter().all(u8::is_ascii_digit);
        if !is_number || self.tokens_ahead().nth(1).is_some() {
            return Ok(None);
        }
        let digits = String::from_utf8_lossy(token).into_owned();
        let lead =
            Lead { value: digits.parse().unwrap_or(u64::MAX), spot: self.token_spot(), digits };
        self.buffer.advance(lead.digits.len());
        match self.peek()? {
            Next::Data(_) => Err(self.too_far_apart().into()),
            Next::LineEnd | Next::FileEnd => Ok(Some(lead)),
        }
    }

    fn skip_page_above_sample(&mut self) -> Result<(), Error> {
        let top = self.look_ahead()?;
        // Data has no letter S, so most files end the search here.
        if memchr::memchr2(b'S', b's', top).is_none() {
            return Ok(());
        }
        let heading = syntax::lines(top).position(syntax::starts_sample);
        if let Some(lines_above) = heading {
            for _ in 0..lines_above {
                self.skip_rest_of_line()?;
                self.cross_line_end();
            }
            self.skipped.sample_input = Some(self.line);
            self.skip_rest_of_line()?;
        }
        Ok(())
    }

    /// Skips the line at the cursor if it is a title. An endless one is judged piece by piece.
    fn skip_title(&mut self, width: Width) -> Result<bool, Error> {
        let mut survey = Survey::new(width);
        let start = self.buffer.offset();
        loop {
            let ahead = self.look_ahead()?;
            let piece = &ahead[..syntax::line_length(ahead)];
            survey.feed(piece);
            let (length, has_zero) = (piece.len(), piece.contains(&0));
            let is_last_piece = length < LOOK_AHEAD || piece.contains(&syntax::COMMENT);
            if !survey.is_title() {
                let is_whole_line = self.buffer.offset() == start;
                return if is_whole_line { Ok(false) } else { Err(self.too_far_apart().into()) };
            }
            self.skipped.looks_binary |= has_zero;
            if is_last_piece {
                self.skipped.titles += 1;
                return self.skip_rest_of_line().map(|()| true);
            }
            self.buffer.advance(length);
        }
    }

    fn too_far_apart(&self) -> Refusal {
        let help = "put the data on lines of its own, without the padding or text before it";
        Refusal::new("data starts more than 64 KiB into this line", help).at(self.token_spot())
    }
}
