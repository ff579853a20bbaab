//! An upload's bytes as text, up to the size limit.

use super::record::unreadable;
use crate::http::Request;
use crate::limits::transfer::FILE_BYTES;
use crate::problem::{Code, Problem};
use crate::transfer::object::{Decoder, Object};

const WORKBOOK: &str = "The file is a workbook or an archive. Save the sheet as \"CSV UTF-8\", or unpack it, and send that.";
/// How files that people send by mistake begin.
const MISTAKES: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", WORKBOOK),
    (b"\xd0\xcf\x11\xe0", WORKBOOK),
    (b"\x1f\x8b", "The file is compressed. Unpack it, and send that."),
    (b"<", "The file is XML or HTML. Save it as \"CSV UTF-8\", and send that."),
    (
        b"--------",
        "The body is a form. Send the file itself, as with `curl --data-binary @links.csv`.",
    ),
];
/// Enough to tell any of them, or a byte-order mark.
const OPENING_BYTES: usize = 8;

pub struct Text<'a> {
    request: &'a dyn Request,
    encoding: String,
    decoder: Decoder,
    opening: Option<Vec<u8>>,
    bytes: usize,
}

async fn chunk(request: &dyn Request) -> Result<Option<Vec<u8>>, Problem> {
    let broken = |_| Problem::new(Code::Malformed, "The upload was cut off. Nothing was imported.");
    request.chunk().await.map_err(broken)
}

pub fn check_size(bytes: usize) -> Result<(), Problem> {
    let detail = || format!("The file must be at most {FILE_BYTES} bytes. Send it in parts.");
    (bytes <= FILE_BYTES).then_some(()).ok_or_else(|| Problem::new(Code::TooLarge, detail()))
}

impl<'a> Text<'a> {
    /// A byte-order mark outranks `encoding`.
    pub async fn open(
        request: &'a dyn Request,
        object: &dyn Object,
        encoding: Option<&str>,
    ) -> Result<Self, Problem> {
        let mut opening = Vec::new();
        while opening.len() < OPENING_BYTES
            && let Some(bytes) = chunk(request).await?
        {
            opening.extend(bytes);
        }
        if let Some((_, detail)) = MISTAKES.iter().find(|(start, _)| opening.starts_with(start)) {
            return Err(unreadable(*detail));
        }
        let marked = encoding_rs::Encoding::for_bom(&opening).map(|(marked, _)| marked.name());
        let encoding = marked.or(encoding).unwrap_or("UTF-8").to_owned();
        let unknown = || Problem::invalid("encoding", "must be a name such as windows-1252");
        let decoder = object.decoder(&encoding).ok_or_else(unknown)?;
        Ok(Self { request, encoding, decoder, opening: Some(opening), bytes: 0 })
    }

    /// The next piece, and whether it is the last.
    pub async fn next(&mut self) -> Result<(String, bool), Problem> {
        let bytes = match self.opening.take() {
            None => chunk(self.request).await?,
            opening => opening,
        };
        let (is_last, bytes) = (bytes.is_none(), bytes.unwrap_or_default());
        self.bytes += bytes.len();
        check_size(self.bytes)?;
        let text = (self.decoder)(&bytes, is_last).filter(|text| !text.contains('\0'));
        let refusal = || {
            unreadable(format!(
                "The file is not {} text, and its encoding cannot be known. Save it as \"CSV UTF-8\", \
                 or name the encoding, as in encoding=windows-1252.",
                self.encoding
            ))
        };
        Ok((text.ok_or_else(refusal)?, is_last))
    }
}
