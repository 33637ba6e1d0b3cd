//! What must be known of MLIR's text before its parser reads it.

/// The parser recurses on brackets, and has no limit of its own.
pub const MAX_DEPTH: usize = 10_000;

/// The position of the first bracket that lies within [`MAX_DEPTH`] others.
pub fn too_deep(text: &[u8]) -> Option<usize> {
    let (mut open, mut bytes) = (Vec::new(), code(text).peekable());
    while let Some((at, byte)) = bytes.next() {
        let mut followed_by = |wanted: u8| bytes.next_if(|next| *next == (at + 1, wanted)).is_some();
        match byte {
            b'-' if followed_by(b'>') => {}
            b'<' | b'>' if followed_by(b'=') => {}
            b'(' | b'[' | b'{' | b'<' if open.len() == MAX_DEPTH => return Some(at),
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b'>' => _ = open.pop_if(|last| *last == b'<'),
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            _ => {}
        }
    }
    None
}

/// The position of the `}` that closes the first `{`.
pub fn closing_brace(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    code(text).find_map(|(at, byte)| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        (byte == b'}' && depth == 0).then_some(at)
    })
}

/// The positions of the carriage returns that end a line by themselves.
pub fn lone_returns(text: &[u8]) -> Vec<usize> {
    let is_lone = |(at, byte): &(usize, u8)| *byte == b'\r' && text.get(at + 1) != Some(&b'\n');
    code(text).filter(is_lone).map(|(at, _)| at).collect()
}

/// The bytes outside strings and comments, each with its position.
fn code(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            match text.get(at..)? {
                [] => return None,
                [b'/', b'/', rest @ ..] => at += 2 + rest.iter().position(|byte| b"\n\r".contains(byte))?,
                [b'"', rest @ ..] => {
                    let mut is_escaped = false;
                    at += 2 + rest.iter().position(|byte| {
                        let ends = *byte == b'"' && !is_escaped;
                        is_escaped = *byte == b'\\' && !is_escaped;
                        ends
                    })?;
                }
                [byte, ..] => {
                    at += 1;
                    return Some((at - 1, *byte));
                }
            }
        }
    })
}
