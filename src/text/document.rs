//! The first stage: what kind of file this is.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use fearless_simd::Level;

use super::buffer::Buffer;
use super::input::Input;
use super::page::{Page, SMALL_FILE, first_word_byte};
use super::reader::{LOOK_AHEAD, Reader};
use super::shape::Shapes;
use super::signature::{OtherFormat, other_format};

const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

/// A file, by what its top shows.
pub enum Document<'a> {
    /// Only data, below any titles.
    Plain {
        reader: Reader<'a>,
        is_small: bool,
    },
    /// A problem page with a sample.
    Page(Page<'a>),
    NotText(OtherFormat),
}

impl<'a> Document<'a> {
    pub fn open(input: Input<'a>, shapes: &'a Shapes, vectors: Option<Level>) -> io::Result<Self> {
        let mut buffer = buffer_of(input)?;
        let wordless = wordless_length(&buffer)?;
        buffer.want(if wordless.is_some() { LOOK_AHEAD } else { SMALL_FILE + 1 })?;
        if let Some(format) = other_format(buffer.ahead()) {
            return Ok(Self::NotText(format));
        }
        if let Some(length) = wordless {
            let is_small = length <= SMALL_FILE;
            return Ok(Self::Plain { reader: Reader::new(buffer, 1, vectors), is_small });
        }
        let mut page = Page::new(buffer, shapes);
        if page.has_sample()? {
            return Ok(Self::Page(page));
        }
        let is_small = page.is_small();
        Ok(Self::Plain { reader: Reader::new(page.into_buffer(), 1, vectors), is_small })
    }
}

/// A file's length, counted no further than a sample is searched for, if no heading can be in that.
/// Reading that twice is far cheaper than fresh memory to hold it in.
fn wordless_length(top: &Buffer) -> io::Result<Option<usize>> {
    let Some(file) = top.file() else { return Ok(None) };
    let (mut buffer, mut length) = (Buffer::of_file(file, top.offset()), 0);
    while length < SMALL_FILE + LOOK_AHEAD && !buffer.is_exhausted() {
        buffer.want(1)?;
        if first_word_byte(buffer.ahead()).is_some() {
            return Ok(None);
        }
        length += buffer.ahead().len();
        buffer.advance(buffer.ahead().len());
    }
    Ok(Some(length))
}

fn buffer_of(input: Input) -> io::Result<Buffer> {
    Ok(match input {
        Input::Stream(stream) => Buffer::new(decoded(stream)),
        // Decoding UTF-16 moves every offset, so only UTF-8 can be shared out.
        Input::File(file) => match file.bytes_at(0, UTF8_MARK.len())?[..] {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Buffer::new(decoded(file.stretch(0..u64::MAX))),
            ref top if top == UTF8_MARK => Buffer::of_file(file, UTF8_MARK.len() as u64),
            _ => Buffer::of_file(file, 0),
        },
    })
}

/// The input without its byte order mark, and as UTF-8 if that mark says UTF-16.
pub fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}
