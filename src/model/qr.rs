//! QR codes as SVG and PNG.

use std::fmt::{self, Write};
use std::str::FromStr;

use qrcodegen::{QrCode, QrCodeEcc};

use super::text::{Invalid, text_type};

/// The blank border that the standard asks for, in modules.
const QUIET_ZONE: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour([u8; 3]);

text_type!(Colour, "a colour", { "pattern": "^#?[0-9A-Fa-f]{6}$", "examples": ["1f5fd6"] });

impl FromStr for Colour {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let is_hex = digits.len() == 6 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let value = u32::from_str_radix(digits, 16).ok().filter(|_| is_hex);
        let [_, rgb @ ..] =
            value.ok_or(Invalid::new("must be six hex digits, such as 1f5fd6"))?.to_be_bytes();
        Ok(Self(rgb))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

impl Colour {
    pub const BLACK: Self = Self([0; 3]);
    pub const WHITE: Self = Self([255; 3]);

    /// The grey from 0 to 255 that a scanner sees.
    pub fn brightness(self) -> u32 {
        let [red, green, blue] = self.0.map(u32::from);
        (299 * red + 587 * green + 114 * blue) / 1000
    }
}

pub struct Qr {
    code: QrCode,
    pixels: u32,
    foreground: Colour,
    background: Colour,
}

impl Qr {
    pub fn new(text: &str, pixels: u32, foreground: Colour, background: Colour) -> Option<Self> {
        let code = QrCode::encode_text(text, QrCodeEcc::Medium).ok()?;
        Some(Self { code, pixels, foreground, background })
    }

    /// The side in modules, with the border.
    pub fn modules(&self) -> u32 {
        (self.code.size() + 2 * QUIET_ZONE) as u32
    }

    pub fn svg(&self) -> String {
        let mut path = String::new();
        for y in 0..self.code.size() {
            let row: Vec<bool> =
                (0..self.code.size()).map(|x| self.code.get_module(x, y)).collect();
            let mut x = QUIET_ZONE as usize;
            for run in row.chunk_by(|left, right| left == right) {
                if run.first() == Some(&true) {
                    let _ = write!(path, "M{x} {}h{1}v1h-{1}z", y + QUIET_ZONE, run.len());
                }
                x += run.len();
            }
        }
        let Self { pixels, foreground, background, .. } = self;
        let side = self.modules();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{pixels}\" height=\"{pixels}\" \
             viewBox=\"0 0 {side} {side}\" shape-rendering=\"crispEdges\">\
             <rect width=\"{side}\" height=\"{side}\" fill=\"{background}\"/>\
             <path fill=\"{foreground}\" d=\"{path}\"/></svg>"
        )
    }

    /// Exactly the size asked for. Modules are whole pixels, and the border takes the remainder.
    pub fn png(&self) -> Option<Vec<u8>> {
        let scale = (self.pixels / self.modules()).max(1) as i32;
        let border = (self.pixels as i32 - scale * self.code.size()) / 2;
        let module = |pixel: i32| (pixel - border).div_euclid(scale);
        let row_bytes = self.pixels.div_ceil(8) as i32;
        let mut bits: Vec<u8> = Vec::new();
        for y in 0..self.pixels as i32 {
            if y > 0 && module(y) == module(y - 1) {
                bits.extend_from_within(bits.len() - row_bytes as usize..);
                continue;
            }
            let dark = |x| u8::from(self.code.get_module(module(x), module(y)));
            bits.extend(
                (0..row_bytes)
                    .map(|byte| (0..8).fold(0, |bits, bit| bits << 1 | dark(8 * byte + bit))),
            );
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.pixels, self.pixels);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_palette([self.background.0, self.foreground.0].concat());
        encoder.set_compression(png::Compression::Fastest);
        encoder.write_header().ok()?.write_image_data(&bits).ok()?;
        Some(file)
    }
}
