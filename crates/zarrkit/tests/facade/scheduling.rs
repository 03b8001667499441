//! How many threads, requests and bytes are at work, over all the calls that share a `Config`.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use zarrkit::{
    Array, AsyncArray, Block, ChunkShape, Config, Copier, DataType, Differ, Digester, Error,
    ErrorKind, Location, MemoryStore, Validator,
};

use crate::mock::{Mock, PATIENCE};
use crate::requests::{pattern, written};

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap()
}

fn remote(mock: &Mock, config: &Config) -> Location {
    Location::from_async(mock.clone()).with_config(config.clone())
}

fn visit_all(array: &Array) {
    array.for_each_block(|_| Ok::<_, Error>(())).unwrap();
}

#[test]
fn every_count_of_threads_gives_the_same_values() {
    // Large enough that shards, and the chunks in them, are worth sharing.
    const LENGTH: u64 = 3 << 20;
    let mut expected = pattern(0..LENGTH);
    expected[100_000..2_000_000].fill(7);
    let mut digests = Vec::new();
    for threads in [1, 2, 8, 64] {
        let (config, folder) =
            (Config::default().with_threads(threads), tempfile::tempdir().unwrap());
        for root in [
            Location::new(MemoryStore::new()).with_config(config.clone()),
            Location::from(folder.path()).with_config(config.clone()),
            remote(&Mock::default(), &config),
        ] {
            let array = written(root.at("a"), [LENGTH, 1 << 20, 1 << 15]);
            array.write(100_000..2_000_000, &expected[100_000..2_000_000]).unwrap();
            assert!(array.read::<Vec<u8>>(5..).unwrap() == expected[5..], "{threads}");
            let read = runtime().block_on(AsyncArray::from(array.clone()).read::<Vec<u8>>(..));
            assert!(read.unwrap() == expected, "{threads}");

            let visited = Mutex::new(vec![0; LENGTH as usize]);
            let visit = |block: Block<'_>| {
                let start = block.extent()[0].start as usize;
                let bytes = block.elements().bytes();
                visited.lock().unwrap()[start..][..bytes.len()].copy_from_slice(bytes);
                Ok::<_, Error>(())
            };
            array.for_each_block(visit).unwrap();
            assert!(*visited.lock().unwrap() == expected, "{threads}");

            let chunks: ChunkShape = "300000".parse().unwrap();
            Copier::new(&array).chunks(chunks).copy_to(root.at("b")).unwrap();
            let copy: Vec<u8> = Array::open(root.at("b")).unwrap().read(..).unwrap();
            assert!(copy == expected, "{threads}");
            assert!(Differ::new(&array, root.at("b")).run().unwrap().is_empty());
            assert!(Validator::new(&root).data(true).run().unwrap().summary().passed());
            digests.push(Digester::new(&array).run().unwrap().remove(0).1.unwrap());
        }
    }
    assert!(digests.iter().all(|digest| *digest == digests[0]));
}

#[test]
fn the_earliest_failure_is_reported_at_every_count_of_threads() {
    for threads in [1, 2, 8, 64] {
        let (mock, config) = (Mock::default(), Config::default().with_threads(threads));
        let array = written(remote(&mock, &config), [2000, 0, 10]);
        for key in ["c/150", "c/40", "c/41"] {
            mock.state().values.set(key, Some(vec![0; 3].into()));
        }
        let error = array.read::<Vec<u8>>(..).unwrap_err();
        assert_eq!((error.kind(), error.key()), (ErrorKind::Damaged, Some("c/40")));
    }
}

#[test]
fn the_limit_on_requests_holds_over_all_stores_and_kinds_of_call() {
    let (mock, config) = (Mock::default(), Config::default().with_requests_in_flight(10));
    written(mock.client(), [1000, 0, 10]);
    let [a, b, c, d] = [(); 4].map(|()| Array::open(remote(&mock, &config)).unwrap());
    mock.assert_width("c/", 10, || {
        thread::scope(|scope| {
            scope.spawn(|| a.read::<Vec<u8>>(..).unwrap());
            scope.spawn(|| b.write(.., pattern(0..1000)).unwrap());
            scope.spawn(|| visit_all(&c));
            runtime().block_on(AsyncArray::from(d).read::<Vec<u8>>(..)).unwrap();
        });
    });
}

#[test]
fn the_limit_on_bytes_holds_over_all_calls() {
    let (mock, config) = (Mock::default(), Config::default().with_bytes_in_flight(500));
    written(mock.client(), [5000, 0, 100]);
    let array = Array::open(remote(&mock, &config.with_checked_reads(false))).unwrap();
    mock.assert_width("c/", 5, || {
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| array.read::<Vec<u8>>(..).unwrap());
                scope.spawn(|| visit_all(&array));
            }
        });
    });
}

#[test]
fn calls_share_their_helpers() {
    let config = Config::default().with_threads(8);
    let array = written(Location::new(MemoryStore::new()).with_config(config), [4000, 0, 10]);
    let (busy, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let visit = |_: Block<'_>| {
        most.fetch_max(busy.fetch_add(1, SeqCst) + 1, SeqCst);
        thread::sleep(Duration::from_micros(200));
        busy.fetch_sub(1, SeqCst);
        Ok::<_, Error>(())
    };
    thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| array.for_each_block(visit)))));
    assert!((2..=3 + 7).contains(&most.into_inner()));
}

#[test]
fn a_visitor_may_wait_for_a_call_that_shares_its_limits() {
    for threads in [1, 2, 8] {
        let config = Config::default().with_threads(threads).with_requests_in_flight(2);
        let config = config.with_bytes_in_flight(20);
        let from = written(remote(&Mock::default(), &config), [400, 0, 10]);
        let to = Array::builder(&[400], DataType::UINT8).chunks(&[10]);
        let to = AsyncArray::from(to.create(remote(&Mock::default(), &config)).unwrap());
        let (sender, blocks) = mpsc::sync_channel(0);
        thread::scope(|scope| {
            scope.spawn(|| {
                from.for_each_block(|block| {
                    let block = (block.extent()[0].clone(), block.elements().bytes().to_vec());
                    Ok::<_, Error>(_ = sender.send(block))
                })
            });
            for _ in 0..40 {
                let (range, values) = blocks.recv_timeout(PATIENCE).unwrap();
                runtime().block_on(to.write(range, values)).unwrap();
            }
        });
        assert_eq!(to.as_blocking().read::<Vec<u8>>(..).unwrap(), pattern(0..400));
    }
}

#[test]
fn a_progress_callback_may_use_a_store_that_shares_its_limits() {
    let config = Config::default().with_threads(1).with_bytes_in_flight(20);
    let array = written(remote(&Mock::default(), &config), [100, 0, 10]);
    let own = array.clone();
    let callback = move |_| {
        assert_eq!(own.read::<Vec<u8>>(0..1).unwrap(), [1]);
        std::ops::ControlFlow::Continue(())
    };
    let validation = Validator::new(&array).data(true).on_progress(callback.clone()).run();
    assert!(validation.unwrap().summary().passed());
    assert!(Digester::new(&array).on_progress(callback.clone()).run().unwrap()[0].1.is_ok());
    assert!(Differ::new(&array, &array).on_progress(callback).run().unwrap().is_empty());
}

#[test]
fn a_shard_too_large_to_hold_is_validated_in_ranges_side_by_side() {
    const LENGTH: u64 = 21 << 20;
    let (mock, config) = (Mock::default(), Config::default().with_bytes_in_flight(32 << 20));
    let builder = Array::builder(&[LENGTH], DataType::UINT8).shards(&[LENGTH]).chunks(&[3 << 19]);
    let checked = [serde_json::json!({"name": "bytes"}), serde_json::json!({"name": "crc32c"})];
    let array = builder.codecs(checked).create(remote(&mock, &config)).unwrap();
    array
        .write(.., pattern(0..251).repeat(LENGTH as usize / 251 + 1)[..LENGTH as usize].to_vec())
        .unwrap();
    let passes = || Validator::new(&array).data(true).run().unwrap().summary().passed();
    mock.requests();
    assert!(passes());
    assert!(mock.requests().iter().filter(|request| request.starts_with("range")).count() <= 8);
    let mut shard = mock.state().values.get("c/0").unwrap().to_vec();
    shard[17 << 20] ^= 1;
    mock.state().values.set("c/0", Some(shard.into()));
    assert!(!passes());
}

/// These count a process's threads, or fork it, and so need it to themselves.
#[cfg(target_os = "linux")]
mod alone {
    use super::*;

    /// Whether this is the process in which the test `name` is alone. If not, it has been run in one.
    fn is_alone(name: &str) -> bool {
        if std::env::var_os("ZARRKIT_TEST_ALONE").is_some() {
            return true;
        }
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        let output = test.arg(name).env("ZARRKIT_TEST_ALONE", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("1 passed"), "{report}");
        false
    }

    fn thread_count() -> usize {
        std::fs::read_dir("/proc/self/task").unwrap().count()
    }

    #[test]
    fn a_thousand_requests_take_the_cores_and_two_threads() {
        if !is_alone("a_thousand_requests_take_the_cores_and_two_threads") {
            return;
        }
        // One more is the caller's.
        let most = thread_count() + thread::available_parallelism().unwrap().get() + 2 + 1;
        let (mock, config) = (Mock::default(), Config::default().with_requests_in_flight(1000));
        let array = written(remote(&mock, &config), [20_000, 0, 10]);
        let check = |held: &str, call: &(dyn Fn() + Sync)| {
            mock.hold(held);
            let (requests, threads) = thread::scope(|scope| {
                scope.spawn(call);
                mock.reaches(1000);
                let seen = (mock.state().in_flight, thread_count());
                mock.release();
                seen
            });
            assert!(requests == 1000 && threads <= most, "{requests} requests, {threads} threads");
        };
        check("c/", &|| assert_eq!(array.read::<Vec<u8>>(..).unwrap(), pattern(0..20_000)));
        check("c/", &|| array.write(.., pattern(0..20_000)).unwrap());
        check("c/", &|| visit_all(&array));
        // The space lets the listing through, which comes first.
        check(" c/", &|| _ = Validator::new(&array).data(true).run().unwrap());
        check("put c/", &|| {
            let source = written(Location::new(MemoryStore::new()), [20_000, 0, 10]);
            let source = Location::from(&source).with_config(config.clone());
            mock.state().values = Default::default();
            Copier::new(source).copy_to(remote(&mock, &config)).unwrap();
        });
        let array = AsyncArray::from(Array::open(remote(&mock, &config)).unwrap());
        check("c/", &|| {
            runtime().block_on(async {
                let read = |n: u64| {
                    let array = array.clone();
                    tokio::spawn(async move { array.read::<Vec<u8>>(n * 10..n * 10 + 1).await })
                };
                for (n, task) in (0..).zip(Vec::from_iter((0..1000).map(read))) {
                    assert_eq!(task.await.unwrap().unwrap(), pattern(n * 10..n * 10 + 1));
                }
            });
        });
    }

    #[test]
    fn small_local_calls_start_no_thread_and_large_ones_start_the_pool_once() {
        if !is_alone("small_local_calls_start_no_thread_and_large_ones_start_the_pool_once") {
            return;
        }
        let (before, folder) = (thread_count(), tempfile::tempdir().unwrap());
        let small = written(Location::from(folder.path()).at("small"), [40, 0, 10]);
        assert_eq!(small.read::<Vec<u8>>(..).unwrap(), pattern(0..40));
        assert_eq!(thread_count(), before);

        written(Location::from(folder.path()).at("large"), [4000, 0, 10]);
        let with_pool = thread_count();
        for _ in 0..3 {
            visit_all(&Array::open(folder.path().join("large")).unwrap());
            assert_eq!(thread_count(), with_pool);
        }
    }

    #[test]
    #[allow(unsafe_code)]
    fn a_forked_child_has_threads_and_limits_of_its_own() {
        if !is_alone("a_forked_child_has_threads_and_limits_of_its_own") {
            return;
        }
        let config = Config::default().with_threads(2).with_requests_in_flight(2);
        let local =
            written(Location::new(MemoryStore::new()).with_config(config.clone()), [400, 0, 10]);
        let (held, other) = (Mock::default(), Mock::default());
        let [busy, free] = [&held, &other].map(|it| written(remote(it, &config), [400, 0, 10]));
        let in_child = || {
            // Each of the first two blocks waits for the other, so it takes a helper.
            let (both, arrived) = (std::sync::Barrier::new(2), AtomicUsize::new(0));
            let meet = |_: Block<'_>| {
                Ok::<_, Error>(_ = (arrived.fetch_add(1, SeqCst) < 2).then(|| both.wait()))
            };
            local.for_each_block(meet).unwrap();
            let read = runtime().block_on(AsyncArray::from(free.clone()).read::<Vec<u8>>(..));
            assert_eq!(read.unwrap(), pattern(0..400));
        };
        held.hold("c/");
        let status = thread::scope(|scope| {
            scope.spawn(|| busy.read::<Vec<u8>>(..).unwrap());
            assert!(held.reaches(2));
            let mut status = -1;
            // SAFETY: the child only runs `in_child` and exits, and glibc's allocator survives a fork.
            unsafe {
                let child = libc::fork();
                if child == 0 {
                    libc::alarm(PATIENCE.as_secs() as u32);
                    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(in_child));
                    libc::_exit(outcome.is_err().into());
                }
                libc::waitpid(child, &mut status, 0);
            }
            held.release();
            status
        });
        assert_eq!(status, 0);
    }
}
