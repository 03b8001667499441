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
    let Some(server) = super::server_of_parent() else {
        let server = bucket_of("a", "1").serve();
        super::run_alone("a_forked_child_goes_on_using_it", &server);
        assert!(server.connections() > 1, "the child spoke on its parent's connection");
        return assert_eq!(server.take_requests().len(), 4);
    };
    let url = format!("{server}/bucket");
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let before = threads();
    let open = || super::open(&url, &Default::default());
    let store = open();
    assert_eq!(threads(), before, "threads were started before any request");
    let reads =
        |store: &dyn Store| store.get("a").is_ok_and(|found| found.is_some_and(|a| a == "1"));
    assert!(reads(&store));

    // SAFETY: the child uses only the store and the allocator, and leaves by `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it takes no pointer. It ends a child that hangs.
        unsafe { libc::alarm(60) };
        let status = i32::from(!(reads(&store) && reads(&open())));
        drop(store);
        // SAFETY: it takes no pointer.
        unsafe { libc::_exit(status) }
    }
    let mut status = -1;
    // SAFETY: `status` outlives the call.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert!(reads(&store));
}

#[cfg(target_os = "linux")]
#[test]
fn a_thousand_requests_in_flight_take_a_few_threads() {
    const COUNT: usize = 1000;
    allow_open_files();
    let Some(server) = super::server_of_parent() else {
        // None is answered until all have come.
        let all = std::sync::Barrier::new(COUNT);
        let server = Server::start(move |request| {
            all.wait();
            zarr_testbed::Message::new(200, request.path())
        });
        super::run_alone("a_thousand_requests_in_flight", &server);
        return assert_eq!(server.take_requests().len(), COUNT);
    };
    let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    // By name, so that each connection needs a lookup.
    let (before, options) =
        (threads(), super::options_at(&server.replace("127.0.0.1", "localhost")));
    let open = |number| RemoteStore::new(&format!("s3://bucket/{number}"), &options).unwrap();
    let stores: Vec<_> = (0..20).map(open).collect();
    let requests = (0..COUNT).map(|number| stores[number % 20].get("a"));
    let values = pollster::block_on(futures_util::future::try_join_all(requests)).unwrap();
    for (number, value) in values.into_iter().enumerate() {
        assert_eq!(value.unwrap(), format!("/bucket/{}/a", number % 20));
    }
    // An idle thread stays for ten seconds, so those of the lookups are counted too.
    assert!(threads() - before <= 8, "{} threads were started", threads() - before);
}

/// Raises the limit on open files, often 1,024, as far as this user may.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn allow_open_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` outlives the call.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) }, 0);
    limit.rlim_cur = limit.rlim_max;
    // SAFETY: `limit` outlives the call.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
}
