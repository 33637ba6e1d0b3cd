//! PNG images, as arrays of shape `[h, w]`, `[h, w, c]` or `[c, h, w]`.

use std::io::{self, Cursor};

use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Transformations};
use rise::{Leaf, Scalar, ScalarType, Tensor};

/// The image as a value for `leaf`. Floats span 0 to 1, and integers hold the samples.
///
/// If `leaf` fixes the number of channels, the image's are added to or dropped where that loses nothing.
pub fn decode(bytes: &[u8], leaf: &Leaf) -> Result<Tensor, String> {
    let layout = Layout::of(leaf)?;
    let image = Image::read(bytes)?;
    let channels = match layout.channel_axis().map(|axis| leaf.shape[axis].as_constant()) {
        None => 1,
        Some(None) => image.channels,
        Some(Some(count)) => count as usize,
    };
    let picks = image.picks(channels)?;
    let mut tensor = super::zeros(leaf.element, layout.shape(image.height, image.width, channels))?;
    for pixel in 0..image.pixels() {
        let rgba = image.rgba(pixel);
        for (channel, &pick) in picks.iter().enumerate() {
            let value = to_scalar(rgba[pick], image.white(), leaf.element).ok_or_else(|| {
                let bits = 8 * image.sample_bytes;
                format!("the image's {bits}-bit sample {} does not fit in {}", rgba[pick], leaf.element)
            })?;
            tensor.set(layout.position(pixel, channel, image.pixels(), channels), value);
        }
    }
    Ok(tensor)
}

/// The file for a value of `leaf`. It has 16 bits for `u16` and for integers above 255, otherwise 8.
pub fn encode(tensor: &Tensor, leaf: &Leaf) -> Result<Vec<u8>, String> {
    let (layout, element) = (Layout::of(leaf)?, tensor.element());
    let (height, width, channels) = layout.dimensions(tensor.shape());
    let side = |length: usize| i32::try_from(length).ok().filter(|&n| n > 0).map(i32::cast_unsigned);
    let (Some(rows), Some(columns), Some(colour)) = (side(height), side(width), colour_type(channels)) else {
        let shape = tensor.shape();
        return Err(format!("a PNG has at least one pixel and 1 to 4 channels, but the shape is {shape:?}"));
    };
    let is_deep = element == ScalarType::U16
        || element.is_integer() && tensor.scalars().any(|value| value.to_integer() > 255);

    let mut samples = Vec::new();
    for (pixel, channel) in (0..height * width).flat_map(|pixel| (0..channels).map(move |c| (pixel, c))) {
        let position = layout.position(pixel, channel, height * width, channels);
        let value = tensor.get(position);
        let sample = to_sample(value)
            .ok_or_else(|| format!("{value}{} is no PNG sample, from 0 to 65535", tensor.place(position)))?;
        samples.extend_from_slice(&sample.to_be_bytes()[usize::from(!is_deep)..]);
    }

    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, columns, rows);
    encoder.set_color(colour);
    encoder.set_depth(if is_deep { BitDepth::Sixteen } else { BitDepth::Eight });
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&samples)?;
        writer.finish()
    });
    written.map(|()| bytes).map_err(|cause| cause.to_string())
}

fn to_scalar(sample: u16, white: u16, element: ScalarType) -> Option<Scalar> {
    // Types that cannot span the image's range take the samples that have an exact counterpart.
    let rescaled = |step: u16| sample.is_multiple_of(step).then(|| sample / step);
    let integer = match element {
        _ if element.is_float() => {
            return Some(Scalar::from_float(element, f64::from(sample) / f64::from(white)));
        }
        ScalarType::Bool => rescaled(white)?,
        ScalarType::U8 => rescaled(white / 255)?,
        _ => sample,
    };
    (i128::from(integer) <= element.range().1).then(|| Scalar::from_integer(element, integer.into()))
}

fn to_sample(value: Scalar) -> Option<u16> {
    match value.ty().is_integer() {
        true => value.to_integer().try_into().ok(),
        false => Some((value.to_float().clamp(0.0, 1.0) * 255.0).round() as u16),
    }
}

fn colour_type(channels: usize) -> Option<ColorType> {
    let all = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    all.into_iter().find(|colour| colour.samples() == channels)
}

/// Where an array keeps an image's channels.
#[derive(Clone, Copy)]
enum Layout {
    Grey,
    Interleaved,
    Planar,
}

impl Layout {
    fn of(leaf: &Leaf) -> Result<Self, String> {
        match leaf.shape.as_slice() {
            [_, _] => Ok(Self::Grey),
            [first, _, _] if first.is(3) || first.is(4) => Ok(Self::Planar),
            [_, _, _] => Ok(Self::Interleaved),
            shape => Err(format!("a PNG image is an array of 2 or 3 dimensions, not {}", shape.len())),
        }
    }

    fn channel_axis(self) -> Option<usize> {
        match self {
            Self::Grey => None,
            Self::Interleaved => Some(2),
            Self::Planar => Some(0),
        }
    }

    fn shape(self, height: usize, width: usize, channels: usize) -> Vec<usize> {
        let mut shape = vec![height, width];
        if let Some(axis) = self.channel_axis() {
            shape.insert(axis, channels);
        }
        shape
    }

    /// The height, width and channels of an array of this shape.
    fn dimensions(self, shape: &[usize]) -> (usize, usize, usize) {
        let mut shape = shape.to_vec();
        let channels = self.channel_axis().map_or(1, |axis| shape.remove(axis));
        (shape[0], shape[1], channels)
    }

    fn position(self, pixel: usize, channel: usize, pixels: usize, channels: usize) -> usize {
        match self {
            Self::Planar => channel * pixels + pixel,
            Self::Grey | Self::Interleaved => pixel * channels + channel,
        }
    }
}

/// Decoded pixels, with a palette looked up and samples of under 8 bits scaled to 8.
struct Image {
    height: usize,
    width: usize,
    channels: usize,
    sample_bytes: usize,
    data: Tensor,
}

impl Image {
    fn read(bytes: &[u8]) -> Result<Self, String> {
        /// Deflate cannot do better.
        const BEST_COMPRESSION: usize = 1032;
        const TRUNCATED: &str = "the PNG file is truncated";
        let fault = |error| match error {
            DecodingError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                TRUNCATED.to_owned()
            }
            _ => format!("the PNG file is not valid: {error}"),
        };
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info().map_err(fault)?;
        if reader.info().raw_bytes() / BEST_COMPRESSION > bytes.len() {
            let (width, height) = reader.info().size();
            return Err(format!("{TRUNCATED}: {} bytes cannot hold {width} x {height} pixels", bytes.len()));
        }
        let mut data = super::zeros(ScalarType::U8, vec![reader.output_buffer_size().unwrap_or(usize::MAX)])?;
        let frame = reader.next_frame(data.bytes_mut()).map_err(fault)?;
        reader.finish().map_err(fault)?;
        Ok(Self {
            height: frame.height as usize,
            width: frame.width as usize,
            channels: frame.color_type.samples(),
            sample_bytes: if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 },
            data,
        })
    }

    fn pixels(&self) -> usize {
        self.height * self.width
    }

    fn white(&self) -> u16 {
        u16::MAX >> (16 - 8 * self.sample_bytes)
    }

    fn rgba(&self, pixel: usize) -> [u16; 4] {
        let sample = |channel: usize| {
            let bytes = &self.data.bytes()[(pixel * self.channels + channel) * self.sample_bytes..];
            bytes[..self.sample_bytes].iter().fold(0, |sample, &byte| sample << 8 | u16::from(byte))
        };
        let [r, g, b] = if self.channels < 3 { [sample(0); 3] } else { [0, 1, 2].map(sample) };
        [r, g, b, if self.channels.is_multiple_of(2) { sample(self.channels - 1) } else { self.white() }]
    }

    /// Which of red, green, blue and alpha make up `channels` channels that hold the whole image.
    fn picks(&self, channels: usize) -> Result<&'static [usize], String> {
        let picks: &[usize] = match channels {
            1 => &[0],
            2 => &[0, 3],
            3 => &[0, 1, 2],
            4 => &[0, 1, 2, 3],
            _ => return Err(format!("a PNG image has 1 to 4 channels, not {channels}")),
        };
        let pixels = || (0..self.pixels()).map(|pixel| self.rgba(pixel));
        if !picks.contains(&1) && pixels().any(|[r, g, b, _]| r != g || g != b) {
            return Err("the image is in colour, but the parameter takes a grey one".into());
        }
        if !picks.contains(&3) && pixels().any(|[.., alpha]| alpha != self.white()) {
            return Err("the image has transparent pixels, but the parameter has no alpha channel".into());
        }
        Ok(picks)
    }
}

#[cfg(test)]
mod tests {
    use rise::ScalarType::*;
    use rise::{Nat, Symbol};

    use super::*;
    use crate::data::literal::{Literal, display};

    /// A length of 0 stands for a size variable.
    fn leaf(shape: &[i64], element: ScalarType) -> Leaf {
        let size = |&n: &i64| if n == 0 { Nat::var(&Symbol::fresh("n")) } else { n.into() };
        Leaf { shape: shape.iter().map(size).collect(), element, bound: None }
    }

    /// An image of two pixels in a row.
    fn file(colour: ColorType, depth: BitDepth, data: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, 2, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == ColorType::Indexed {
            encoder.set_palette(&[1, 2, 3, 4, 5, 6][..]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        bytes
    }

    fn decoded(bytes: &[u8], shape: &[i64], element: ScalarType) -> String {
        decode(bytes, &leaf(shape, element)).map_or_else(|error| error, |tensor| display(&tensor).to_string())
    }

    #[test]
    fn every_encoding_of_a_picture_reads_alike() {
        for bytes in [
            file(ColorType::Rgb, BitDepth::Eight, &[1, 2, 3, 4, 5, 6]),
            file(ColorType::Rgb, BitDepth::Sixteen, &[1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6]),
            file(ColorType::Rgba, BitDepth::Eight, &[1, 2, 3, 255, 4, 5, 6, 255]),
            file(ColorType::Indexed, BitDepth::One, &[0b0100_0000]),
        ] {
            assert_eq!(decoded(&bytes, &[0, 0, 3], U8), "[[[1, 2, 3], [4, 5, 6]]]");
            assert_eq!(decoded(&bytes, &[3, 0, 0], U8), "[[[1, 4]], [[2, 5]], [[3, 6]]]");
            assert!(decoded(&bytes, &[0, 0], U8).contains("in colour"));
        }
    }

    #[test]
    fn floats_span_zero_to_one() {
        let deep = file(ColorType::Grayscale, BitDepth::Sixteen, &[0x33, 0x33, 0xff, 0xff]);
        for bytes in [file(ColorType::Grayscale, BitDepth::Eight, &[51, 255]), deep] {
            assert_eq!(decoded(&bytes, &[0, 0], F32), "[[0.2, 1.0]]");
            assert_eq!(decoded(&bytes, &[0, 0, 0], F32), "[[[0.2], [1.0]]]");
        }
    }

    #[test]
    fn nothing_is_dropped_silently() {
        let veiled = file(ColorType::GrayscaleAlpha, BitDepth::Sixteen, &[1, 2, 0, 9, 3, 4, 0, 9]);
        assert_eq!(decoded(&veiled, &[0, 0, 0], U16), "[[[258, 9], [772, 9]]]");
        assert!(decoded(&veiled, &[0, 0], U16).contains("transparent"));
        assert!(decoded(&veiled, &[0, 0, 2], U8).contains("16-bit sample 258 does not fit in u8"));
        assert!(decoded(&veiled, &[0], U16).contains("2 or 3 dimensions"));
        assert!((8..veiled.len()).all(|end| decoded(&veiled[..end], &[0, 0, 0], U16).contains("truncated")));
    }

    #[test]
    fn a_header_that_promises_too_much_is_refused_before_allocating() {
        let mut bytes = Vec::new();
        let mut writer = Encoder::new(&mut bytes, 100_000, 100_000).write_header().unwrap();
        writer.write_chunk(png::chunk::IDAT, &[0x78]).unwrap();
        drop(writer);
        assert!(decoded(&bytes, &[0, 0], U8).contains("cannot hold 100000 x 100000 pixels"));
    }

    #[test]
    fn written_images_read_back() {
        let written = |text, shape, element| {
            encode(&Literal::parse(text).unwrap().to_tensor(element).unwrap(), &leaf(shape, element))
        };
        let planar = written("[[[1, 4]], [[2, 5]], [[3, 600]]]", &[3, 0, 0], I32).unwrap();
        assert_eq!(decoded(&planar, &[0, 0, 0], I32), "[[[1, 2, 3], [4, 5, 600]]]");
        let clamped = written("[[-1, 0.2], [7, nan]]", &[0, 0], F32).unwrap();
        assert_eq!(decoded(&clamped, &[0, 0], I32), "[[0, 51], [255, 0]]");
        assert!(written("[[-1]]", &[0, 0], I32).unwrap_err().contains("-1 at [0, 0] is no PNG sample"));
        assert!(written("[[]]", &[0, 0], U8).unwrap_err().contains("at least one pixel"));
    }
}
