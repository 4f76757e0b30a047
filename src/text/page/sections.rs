//! Walks down a page, from one section to the next.

use std::io::{self, Read};
use std::ops::{Range, RangeInclusive};

use fearless_simd::Level;

use super::heading::{Heading, starts_with_input_label};
use super::lines::{Kind, Lines, SMALL_FILE, holds_cases};
use super::places::Places;
use crate::text::buffer::Buffer;
use crate::text::reader::Reader;
use crate::text::shape::Shapes;

/// A problem page. As a [`Read`] it gives the text of the current section.
pub struct Page<'a> {
    lines: Lines<'a>,
    is_small: bool,
    place: Place,
    /// No output heading has come since the last sample.
    awaits_output: bool,
    section: Section,
    /// The first line that is not UTF-8, and so may be a heading that cannot be recognised.
    unreadable_line: Option<u64>,
    /// The lines of the cases that were read, and of those that are the page's talk.
    read: Places,
    talk: Places,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Above all prose.
    Top,
    /// Under prose, above the first sample.
    Statement,
    BelowSample,
    /// Below a sample, and under a heading such as `Hint`.
    Talk,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Content {
    Sample,
    Table,
    #[default]
    OtherCases,
}

/// The section that is being read. A long one is measured a stretch at a time.
#[derive(Default)]
struct Section {
    content: Content,
    /// The offsets from the cursor of the data that is still to be given, and of the stretch's end.
    unread: Range<usize>,
    end: usize,
    goes_on: bool,
    /// The line below the stretch, unless the file ends there.
    below: Option<Kind>,
}

impl<'a> Page<'a> {
    pub(in crate::text) fn new(buffer: Buffer<'a>, shapes: &'a Shapes) -> Self {
        Self {
            is_small: buffer.ahead().len() <= SMALL_FILE,
            lines: Lines { buffer, shapes, number: 1 },
            place: Place::Top,
            awaits_output: false,
            section: Section::default(),
            unreadable_line: None,
            read: Places::default(),
            talk: Places::default(),
        }
    }

    pub(in crate::text) fn has_sample(&mut self) -> io::Result<bool> {
        let mut start = 0;
        while let Ok(line) = self.lines.find_heading(start)? {
            if self.lines.opens_sample(line)? {
                return Ok(true);
            }
            start = line.end;
        }
        Ok(false)
    }

    pub(in crate::text) fn into_buffer(self) -> Buffer<'a> {
        self.lines.buffer
    }

    /// Moves to the next section, and gives its first line. The last one had `cases_above` cases,
    /// so that many lines under an output heading are its answers and no count.
    pub fn next_section(&mut self, cases_above: u64) -> io::Result<Option<u64>> {
        self.lines.advance(std::mem::take(&mut self.section).end);
        let mut answers = 0;
        while let Some(line) = self.lines.at(0)? {
            let text = self.lines.text(line);
            if line.kind == Kind::Prose && str::from_utf8(text).is_err() {
                self.unreadable_line.get_or_insert(self.lines.number);
            }
            let mut passed = line.end;
            match line.kind {
                Kind::Blank => {}
                _ if answers > 0 && self.lines.shapes.is_lone_answer(text) => answers -= 1,
                Kind::Number | Kind::Case => {
                    answers = 0;
                    self.measure(Content::OtherCases)?;
                    if self.is_to_be_read() {
                        return Ok(Some(self.start_reading()));
                    }
                    passed = std::mem::take(&mut self.section).end;
                }
                Kind::Heading(heading) if self.lines.opens_sample(line)? => {
                    self.lines.advance(line.end);
                    self.place = Place::BelowSample;
                    self.awaits_output = true;
                    let is_table = heading == Heading::Table;
                    self.measure(if is_table { Content::Table } else { Content::Sample })?;
                    return Ok(Some(self.start_reading()));
                }
                Kind::Heading(Heading::Output | Heading::SampleOutput) => {
                    (answers, self.awaits_output) = (cases_above, false);
                }
                Kind::Prose | Kind::Heading(Heading::Talk)
                    if self.place == Place::Top && self.lines.has_word(line) =>
                {
                    self.place = Place::Statement;
                }
                Kind::Heading(Heading::Talk) if self.place == Place::BelowSample => {
                    self.place = Place::Talk;
                }
                Kind::Heading(_) | Kind::Prose => {}
            }
            self.lines.advance(passed);
        }
        Ok(None)
    }

    /// A reader of the current section, which starts on `line`.
    pub fn reader(&mut self, line: u64, vectors: Option<Level>) -> Reader<'_> {
        Reader::new(Buffer::new(self), line, vectors)
    }

    pub fn is_small(&self) -> bool {
        self.is_small
    }

    /// Whether nothing follows the current section.
    pub fn is_at_last_section(&self) -> bool {
        self.section.below.is_none()
    }

    /// A line above the current section that may be a heading which would make it mere talk.
    pub fn unreadable_line_above(&self) -> Option<u64> {
        self.unreadable_line.filter(|_| self.section.content == Content::OtherCases)
    }

    pub fn notes(&self) -> Vec<String> {
        let read = format!("this is a problem page: read the cases on {}", self.read);
        let talk = format!("skipped the cases on {}, which the page talks about", self.talk);
        [read].into_iter().chain((!self.talk.is_empty()).then_some(talk)).collect()
    }

    /// Finds the extent of the section at the cursor, or of its next stretch.
    fn measure(&mut self, content: Content) -> io::Result<()> {
        let found = match content {
            Content::Sample => self.lines.find_end_of_sample()?,
            Content::Table | Content::OtherCases => self.lines.find_end_of_data()?,
        };
        let end = found.map_or_else(|reached| reached, |line| line.start);
        let below = self.lines.at(end)?.map(|line| line.kind);
        let goes_on = found.is_err() && below.is_some();
        let unread = match (goes_on, self.section.goes_on) {
            (false, false) => self.lines.data_within(end, content == Content::Table)?,
            _ => 0..end,
        };
        self.section = Section { content, unread, end, goes_on, below };
        Ok(())
    }

    /// Whether the lines that were measured outside a sample are cases, and not the page's talk.
    fn is_to_be_read(&mut self) -> bool {
        let text = &self.lines.buffer.ahead()[self.section.unread.clone()];
        if text.contains(&0) {
            return true;
        }
        if !holds_cases(text, self.lines.shapes) {
            return false;
        }
        // Right above an output heading may stand a sample whose own heading was not recognised.
        let is_sample = match self.section.below {
            Some(Kind::Heading(Heading::SampleOutput)) => !self.awaits_output,
            Some(Kind::Heading(Heading::Output)) => starts_with_input_label(text),
            _ => false,
        };
        let is_talk = matches!(self.place, Place::Statement | Place::Talk) && !is_sample;
        if is_talk {
            self.talk.add(self.lines_of_section());
        }
        !is_talk
    }

    fn start_reading(&mut self) -> u64 {
        let lines = self.lines_of_section();
        self.read.add(lines.clone());
        *lines.start()
    }

    fn lines_of_section(&self) -> RangeInclusive<u64> {
        let Range { start, end } = self.section.unread;
        let length = self.lines.buffer.ahead()[start..end].trim_ascii_end().len();
        let last =
            if self.section.goes_on { u64::MAX } else { self.lines.number_at(start + length) };
        self.lines.number_at(start)..=last
    }
}

impl Read for Page<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.section.unread.is_empty() && self.section.goes_on {
            self.lines.advance(self.section.end);
            self.measure(self.section.content)?;
        }
        let count = (&self.lines.buffer.ahead()[self.section.unread.clone()]).read(bytes)?;
        self.section.unread.start += count;
        Ok(count)
    }
}
