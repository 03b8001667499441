//! The text of a document, and line numbers within it.

use std::sync::{Arc, OnceLock};

/// Bytes between remembered positions, so that a look-up is cheap even in one long line.
const STRIDE: usize = 512;

pub(crate) struct Source {
    key: Arc<str>,
    text: String,
    checkpoints: OnceLock<Vec<Position>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Source {
    pub(crate) fn new(key: &str, text: String) -> Self {
        Self { key: key.into(), text, checkpoints: OnceLock::new() }
    }

    pub(crate) fn key(&self) -> &Arc<str> {
        &self.key
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let checkpoints = self.checkpoints.get_or_init(|| {
            let mut positions = vec![Position { line: 1, column: 1 }];
            for start in (0..self.text.len()).step_by(STRIDE) {
                let end = self.text.len().min(start + STRIDE);
                positions.push(self.advance(positions[start / STRIDE], start, end));
            }
            positions
        });
        self.advance(checkpoints[offset / STRIDE], offset - offset % STRIDE, offset)
    }

    fn advance(&self, mut position: Position, start: usize, end: usize) -> Position {
        let bytes = self.text.as_bytes();
        for at in start..end {
            let lone_return = bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
            if bytes[at] == b'\n' || lone_return {
                position = Position { line: position.line + 1, column: 1 };
            } else if self.text.is_char_boundary(at) {
                position.column += 1;
            }
        }
        position
    }
}
