//! Real servers on loopback: MinIO and nginx from conda-forge, and Microsoft's Azurite from npm.

use std::fs::{self, File};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::{self, Child, Command};
use std::time::{Duration, Instant};
use std::{env, thread};

use zarr_testbed::send;

use crate::Result;
use crate::environments::{from_conda, npm_install};
use crate::shell::{Run, command, remove, source, target};

const PATIENCE: Duration = Duration::from_secs(120);

const ACCOUNT: &str = "zarrkit";
const S3_SECRET: &str = "static key of the interop tests";
/// The same words, in Base64.
const AZURE_KEY: &str = "c3RhdGljIGtleSBvZiB0aGUgaW50ZXJvcCB0ZXN0cw==";
/// An account SAS that is signed with that key.
pub(crate) const AZURE_SAS: &str = "sv=2019-12-12&ss=b&srt=sco&sp=rwdlac&se=2100-01-01T00%3A00%3A00Z\
                                    &sig=MEo0Wsg6zNDJ%2Fgh5OH1HRukSOdL3So2YS2K5fuzk0zs%3D";

/// A server's process, which ends when this is dropped, and its folder.
pub(crate) struct Running {
    process: Child,
    pub address: SocketAddr,
    pub folder: PathBuf,
}

impl Running {
    /// Starts `server`, and waits until a request for `probe` has the status `ready`.
    fn start(
        server: &mut Command,
        folder: PathBuf,
        address: SocketAddr,
        (probe, ready): (&str, u16),
    ) -> Result<Self> {
        let log = folder.join("log");
        let output = File::create(&log)?;
        let process = server.stdout(output.try_clone()?).stderr(output).spawn()?;
        let (mut running, started) = (Self { process, address, folder }, Instant::now());
        while !send(address, probe).is_ok_and(|response| response.status() == ready) {
            if running.process.try_wait()?.is_some() || started.elapsed() > PATIENCE {
                let (program, log) = (server.get_program(), fs::read_to_string(log)?);
                return Err(format!("{} did not start:\n{log}", program.display()).into());
            }
            thread::sleep(Duration::from_millis(50));
        }
        Ok(running)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
        _ = remove(&self.folder);
    }
}

/// MinIO, with an empty bucket named `bucket`.
pub(crate) fn minio() -> Result<Running> {
    let (folder, address) = (fresh_folder("minio")?, free_address()?);
    fs::create_dir_all(folder.join("data/bucket"))?;
    let mut server = command(from_conda("servers")?.join("bin/minio"));
    server.env_clear().env("HOME", &folder).envs([
        ("MINIO_ROOT_USER", ACCOUNT),
        ("MINIO_ROOT_PASSWORD", S3_SECRET),
        ("MINIO_UPDATE", "off"),
        ("MINIO_CALLHOME_ENABLE", "off"),
        ("MINIO_BROWSER", "off"),
        ("MINIO_API_ODIRECT", "off"),
    ]);
    server.args(["server", "--quiet", "--address", &address.to_string()]).arg(folder.join("data"));
    Running::start(&mut server, folder, address, ("GET /minio/health/cluster", 200))
}

/// nginx, and the address where it speaks TLS with `certificate.pem`. It serves the folder `www` at
/// `/`, and again at `/plain/` with neither ranges nor entity tags.
pub(crate) fn nginx() -> Result<(Running, SocketAddr)> {
    let (folder, address, secure) = (fresh_folder("nginx")?, free_address()?, free_address()?);
    fs::create_dir(folder.join("www"))?;
    let request = "req -x509 -quiet -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 \
                   -subj /CN=zarrkit -addext subjectAltName=IP:127.0.0.1 \
                   -addext basicConstraints=CA:FALSE -keyout key.pem -out certificate.pem";
    command(from_conda("servers")?.join("bin/openssl"))
        .args(request.split(' '))
        .current_dir(&folder)
        .run()?;
    // One process never changes its user, but when run by root it insists on one that exists.
    let settings = format!(
        "daemon off; user root root; master_process off; pid nginx.pid; error_log stderr;
         events {{ worker_connections 1024; }}
         http {{
             access_log off; log_not_found off; sendfile on;
             server {{
                 listen {address}; listen {secure} ssl;
                 ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                 root www;
                 location /plain/ {{ alias www/; max_ranges 0; etag off; }}
             }}
         }}"
    );
    fs::write(folder.join("nginx.conf"), settings)?;
    // Where this build keeps request bodies.
    fs::create_dir_all(folder.join("var/tmp/nginx"))?;
    let mut server = command(from_conda("servers")?.join("sbin/nginx"));
    server.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(&folder);
    Ok((Running::start(&mut server, folder, address, ("GET /absent", 404))?, secure))
}

/// Azurite, with an empty container named `container`.
pub(crate) fn azurite() -> Result<Running> {
    let packages = target("servers/azurite")?;
    npm_install(&source("conformance/peers/azurite"), &packages)?;
    let (folder, address) = (fresh_folder("azurite")?, free_address()?);
    let mut server = command("node");
    server.arg(packages.join("node_modules/azurite/dist/src/blob/main.js")).current_dir(&folder);
    server.args([
        "--disableTelemetry",
        "--inMemoryPersistence",
        "--skipApiVersionCheck",
        "--silent",
    ]);
    server.args(["--blobHost", "127.0.0.1", "--blobPort", &address.port().to_string()]);
    server.env("AZURITE_ACCOUNTS", format!("{ACCOUNT}:{AZURE_KEY}"));
    let create = format!("PUT /{ACCOUNT}/container?restype=container&{AZURE_SAS}");
    Running::start(&mut server, folder, address, (&create, 201))
}

/// Gives `client` static keys and `server` as every cloud's endpoint, in place of the user's own.
pub(crate) fn aim(client: &mut Command, server: SocketAddr) -> &mut Command {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        if ["AWS_", "AZURE_", "GOOGLE_"].iter().any(|cloud| text.starts_with(cloud))
            || text.ends_with("_PROXY")
        {
            client.env_remove(name);
        }
    }
    let azure = format!(
        "AccountName={ACCOUNT};AccountKey={AZURE_KEY};BlobEndpoint=http://{server}/{ACCOUNT};"
    );
    client.env("AWS_ENDPOINT_URL", format!("http://{server}")).envs([
        ("AWS_ACCESS_KEY_ID", ACCOUNT),
        ("AWS_SECRET_ACCESS_KEY", S3_SECRET),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AZURE_STORAGE_CONNECTION_STRING", &azure),
    ])
}

fn fresh_folder(name: &str) -> Result<PathBuf> {
    let folder = target("interop")?.join(format!("{name}-{}", process::id()));
    remove(&folder)?;
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?)
}
