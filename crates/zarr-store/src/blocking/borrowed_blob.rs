//! Sharing a borrowed blob with a request, which may outlive the borrow.

use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::thread;

use crate::blob::{check_range, read_range};
use crate::{Blob, Error, ErrorKind, Result};

/// The bytes that are passed at a time, and so all that a read holds twice.
const PIECE_BYTES: usize = 1 << 20;

/// A range to read and where to send it, or `None` once the borrow ends.
type Message = Option<(Range<u64>, mpsc::Sender<Result<Vec<u8>>>)>;

/// Gives `work` a blob that reads from `blob` until `work` returns, and fails after that.
///
/// The reads have a thread of their own, since this one may be polling whoever asks for them.
pub(super) fn share(
    key: &str,
    blob: &dyn Blob,
    work: impl FnOnce(Arc<dyn Blob>) -> Result<()>,
) -> Result<()> {
    struct StopOnDrop(mpsc::Sender<Message>);
    impl Drop for StopOnDrop {
        fn drop(&mut self) {
            _ = self.0.send(None);
        }
    }
    let (reader, messages) = mpsc::channel::<Message>();
    let serve = move || {
        while let Ok(Some((range, reply))) = messages.recv() {
            _ = reply.send(read_range(blob, range));
        }
    };
    thread::scope(|scope| {
        let _stop = StopOnDrop(reader.clone());
        let started = thread::Builder::new().spawn_scoped(scope, serve);
        started.map_err(|error| Error::io(key, "write", error))?;
        work(Arc::new(SharedBlob { key: key.into(), size: blob.size(), reader }))
    })
}

struct SharedBlob {
    key: String,
    size: u64,
    reader: mpsc::Sender<Message>,
}

impl Blob for SharedBlob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        check_range(&self.key, self.size, offset, into.len())?;
        for (piece, start) in into.chunks_mut(PIECE_BYTES).zip((offset..).step_by(PIECE_BYTES)) {
            let (reply, answer) = mpsc::channel();
            _ = self.reader.send(Some((start..start + piece.len() as u64, reply)));
            let ended = |_| Error::new(ErrorKind::Io, &self.key, "the write has ended");
            piece.copy_from_slice(&answer.recv().map_err(ended)??);
        }
        Ok(())
    }
}

#[test]
fn a_shared_blob_is_read_from_the_borrowed_one_until_the_work_ends() {
    let bytes: Vec<u8> = (0..2 * PIECE_BYTES + 9).map(|index| (index % 251) as u8).collect();
    let mut kept = None;
    let shared = share("a", &crate::MemoryBlob::new("a", bytes.clone()), |blob| {
        assert!(read_range(&*blob, 5..blob.size())? == bytes[5..]);
        assert_eq!(blob.read_at(blob.size(), &mut [0]).unwrap_err().kind(), ErrorKind::OutOfRange);
        kept = Some(blob);
        Ok(())
    });
    shared.unwrap();
    assert_eq!(kept.unwrap().read_at(0, &mut [0]).unwrap_err().kind(), ErrorKind::Io);
}
