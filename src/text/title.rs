//! Steps over the titles and headers above the data.

use std::io;

use super::likeness::Likeness;
use super::reader::{LOOK_AHEAD, Reader};
use super::shape::Shapes;
use super::syntax;

/// More lines of words than this are a book and not a heading.
const MOST_TITLES: u64 = 10_000;

impl Reader<'_> {
    /// Moves to the first line that is data, or could be. False if there is none.
    pub fn skip_titles(&mut self, shapes: &Shapes) -> io::Result<bool> {
        while self.skipped.titles <= MOST_TITLES && self.next_data()? {
            let ahead = self.look_ahead()?;
            let line = &ahead[..syntax::line_length(ahead)];
            if !is_title(line, shapes) {
                self.skipped.first_data_line = self.line;
                return Ok(true);
            }
            self.skipped.has_other_encoding |= str::from_utf8(line).is_err();
            self.skipped.titles += 1;
            self.skip_rest_of_line()?;
        }
        Ok(false)
    }
}

fn is_title(line: &[u8], shapes: &Shapes) -> bool {
    // Zero bytes, or the unseen end of a very long line, could hide anything.
    if line.contains(&0) || line.len() == LOOK_AHEAD && !line.contains(&syntax::COMMENT) {
        return false;
    }
    let likeness = Likeness::of(line, shapes);
    (likeness.names_columns() || likeness.has_word() && !likeness.is_like_a_case())
        && !Likeness::of_labelled(line, shapes).holds_a_whole_case()
}
