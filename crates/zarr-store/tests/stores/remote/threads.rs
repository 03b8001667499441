//! The store needs no runtime, and minds none.

use std::sync::mpsc;
use std::task::{Context, Waker};

use zarr_store::{AsyncStore, RemoteStore, Store};
use zarr_testbed::{Reply, Server};

use super::{bucket_of, options, s3};

#[test]
fn it_is_used_and_dropped_inside_another_runtime() {
    let server = bucket_of("a", "1").serve();
    let (blocking, store) = (s3(&server), RemoteStore::new("s3://bucket", &options(&server)));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let task = runtime.spawn(async move {
        assert_eq!(store.unwrap().get("a").await.unwrap().unwrap(), "1");
        // More than Tokio lets a task do without yielding.
        (0..200).for_each(|_| assert_eq!(blocking.get("a").unwrap().unwrap(), "1"));
    });
    runtime.block_on(task).unwrap();
}

#[test]
fn a_dropped_request_is_not_retried() {
    let ((arrived, arrivals), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let (bucket, released) = (bucket_of("b", "1"), std::sync::Mutex::new(released));
    let server = Server::start(move |request| -> Reply {
        if request.path().ends_with("/a") {
            arrived.send(()).unwrap();
            _ = released.lock().unwrap().recv();
            return Reply::Close;
        }
        bucket.answer(request).into()
    });
    let store = RemoteStore::new("s3://bucket", &options(&server)).unwrap();
    let mut request = store.get("a");
    assert!(request.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    arrivals.recv().unwrap();
    drop((request, release));
    assert!(arrivals.recv_timeout(std::time::Duration::from_millis(200)).is_err());
    assert_eq!(pollster::block_on(store.get("b")).unwrap().unwrap(), "1");
}

/// It runs again in a process of its own, where no other test can hold a lock at the fork.
#[cfg(target_os = "linux")]
#[test]
#[expect(unsafe_code)]
fn a_forked_child_goes_on_using_it() {
    const URL: &str = "ZARR_STORE_TEST_FORK";
    let Ok(url) = std::env::var(URL) else {
        let server = bucket_of("a", "1").serve();
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let alone = alone.arg("a_forked_child_goes_on_using_it").env(URL, server.url("/bucket"));
        let output = alone.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        return assert_eq!(server.take_requests().len(), 3);
    };
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let before = threads();
    let store =
        zarr_store::BlockingStore::new(RemoteStore::new(&url, &Default::default()).unwrap());
    assert_eq!(threads(), before, "threads were started before any request");
    let reads =
        |store: &dyn Store| store.get("a").is_ok_and(|found| found.is_some_and(|a| a == "1"));
    assert!(reads(&store));

    // SAFETY: the child uses only the store and the allocator, and leaves by `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it takes no pointer. It ends a child that hangs.
        unsafe { libc::alarm(60) };
        let status = i32::from(!reads(&store));
        drop(store);
        // SAFETY: it takes no pointer.
        unsafe { libc::_exit(status) }
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert!(reads(&store));
}
