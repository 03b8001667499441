//! The interop steps that put zarrkit in front of real servers.

pub(crate) mod servers;

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use zarr_testbed::{Fault, Proxy};

use self::servers::{AZURE_SAS, aim};
use crate::conformance::run_adapter;
use crate::shell::{EVERYTHING, Run, built, cargo, command};
use crate::{Result, all};

/// Without a minimum, a store that could not be reached would pass by being refused.
const EVERY_CASE: &[&str] = &["--minimum=1000"];
/// The cases that depend most on the store: on ranges, listings and names.
const STORAGE_CASES: &[&str] = &["/sharding/", "/hierarchy/", "/zip/"];
const WEB_FAILURES: &str = "--known-failures=conformance/adapters/zarrkit/known-web-failures.txt";

/// The suite is read from nginx, and in part without ranges and over TLS.
pub(crate) fn http() -> Result {
    let (nginx, secure) = servers::nginx()?;
    let www = nginx.folder.join("www");
    let tls = |roots: &Path| -> Result<Command> {
        let mut adapter = adapter(&format!("https://{secure}"), secure, &www)?;
        adapter.arg("--read-only").env("SSL_CERT_FILE", roots).env("SSL_CERT_DIR", &www);
        Ok(adapter)
    };
    let through = |path: &str, cases: &[&str]| {
        on_a_bad_network(nginx.address, |proxy| {
            let url = format!("http://{proxy}{path}");
            let options = [cases, &[WEB_FAILURES]].concat();
            run_adapter(adapter(&url, proxy, &www)?.arg("--read-only"), &options)
        })
    };
    all([
        through("", EVERY_CASE),
        through("/plain", STORAGE_CASES),
        run_adapter(&tls(&nginx.folder.join("certificate.pem"))?, &["/zip/"]),
        ignored_tests("stores", "real::an_unknown", &format!("https://{secure}"), secure),
    ])
}

/// The suite is read from MinIO, and in part written to it. The store passes the test kit.
pub(crate) fn s3() -> Result {
    let minio = servers::minio()?;
    let url = "s3://bucket/100% cases";
    let through = |options: &[&str], cases: &[&str]| {
        on_a_bad_network(minio.address, |proxy| {
            run_adapter(adapter(url, proxy, &minio.folder)?.args(options), cases)
        })
    };
    all([
        through(&["--read-only"], EVERY_CASE),
        through(&[], &[&["--strict"], STORAGE_CASES].concat()),
        ignored_tests("stores", "real::a_bucket", "s3://bucket/kit", minio.address),
        ignored_tests("stores", "real::s3", "s3://bucket/pages", minio.address),
    ])
}

/// No update is lost between processes, and no failure gives a wrong value.
pub(crate) fn contention() -> Result {
    let minio = servers::minio()?;
    ignored_tests("facade", "contention::", "s3://bucket", minio.address)
}

/// The test kit passes on Azurite with a key and with a signed URL, and so does part of the suite.
pub(crate) fn azure() -> Result {
    let azurite = servers::azurite()?;
    let kit = |url: &str| ignored_tests("stores", "real::a_bucket", url, azurite.address);
    let mut adapter = adapter("az://container/cases", azurite.address, &azurite.folder)?;
    all([
        kit("az://container/with a key"),
        kit(&format!("az://container/signed?{AZURE_SAS}")),
        run_adapter(adapter.arg("--read-only"), STORAGE_CASES),
    ])
}

/// Gives `check` the address of a proxy that delays every request and fails some.
fn on_a_bad_network(server: SocketAddr, check: impl FnOnce(SocketAddr) -> Result) -> Result {
    let proxy =
        Proxy::default().with_delay(Duration::from_micros(200)).with_faults(1, Fault::PROMPT);
    let running = proxy.start(server);
    check(running.address())?;
    eprintln!(
        "{} of {} requests were made to fail",
        proxy.injected(),
        running.take_requests().len()
    );
    if proxy.injected() > 0 { Ok(()) } else { Err("no request met a fault".into()) }
}

/// zarrkit's adapter, with `url` standing for the folder where the runner is to put its stores.
fn adapter(url: &str, server: SocketAddr, stores: &Path) -> Result<Command> {
    let mut adapter = command(built("zarrkit-adapter")?);
    aim(&mut adapter, server).env("TMPDIR", stores).arg(url);
    Ok(adapter)
}

/// Runs tests that need a server. They take the URL from `ZARRKIT_TEST_URL`.
fn ignored_tests(binary: &str, filter: &str, url: &str, server: SocketAddr) -> Result {
    let mut tests = cargo("test");
    tests.args(EVERYTHING).args(["--test", binary, "--", "--ignored", "--nocapture", filter]);
    aim(&mut tests, server).env("ZARRKIT_TEST_URL", url).run()
}
