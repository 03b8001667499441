//! Telling from Linux's mount table whether a file's lock holds on other machines.
//!
//! A shared file system may be mounted so that each machine keeps its locks to itself. Taking one
//! then succeeds everywhere at once.
//!
//! <https://man7.org/linux/man-pages/man5/proc_pid_mountinfo.5.html>

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, io};

use crate::PerProcess;

/// With the value `1`, the user says that all writers are on one machine.
const ONE_MACHINE: &str = "ZARRKIT_ONE_MACHINE";
/// An automounter may give a device's number to another mount.
const LONGEST_KEPT: Duration = Duration::from_secs(10);

/// Types of file system, and the options that make their `flock` local.
const LOCAL_LOCKS: [(&[&str], &[&str]); 4] = [
    (&["lustre"], &["localflock"]),
    (&["nfs", "nfs4"], &["nolock", "local_lock=all", "local_lock=flock"]),
    (&["cifs", "smb3"], &["nobrl"]),
    (&["gfs2", "ocfs2"], &["localflocks"]),
];

/// Fails as [`io::ErrorKind::Unsupported`] if a lock on `file` does not keep other machines out.
pub(super) fn check_lock_is_shared(file: &File) -> io::Result<()> {
    type ByDevice = HashMap<u64, (Instant, Option<String>)>;
    static FAULTS: PerProcess<Mutex<ByDevice>> = PerProcess::new();
    let device = file.metadata()?.dev();
    let faults = FAULTS.get_or_init(Mutex::default);
    let mut faults = faults.lock().unwrap_or_else(PoisonError::into_inner);
    faults.retain(|_, (found, _)| found.elapsed() < LONGEST_KEPT);
    let (_, fault) = faults.entry(device).or_insert_with(|| {
        let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
        (Instant::now(), local_locks(&String::from_utf8_lossy(&table), device))
    });
    match fault {
        Some(mount) if env::var_os(ONE_MACHINE).is_none_or(|value| value != "1") => {
            let message = format!(
                "{mount}, so its locks hold on one machine only, and writers on others could undo \
                 this change; write whole chunks, mount it without that option, or set \
                 {ONE_MACHINE}=1 if all writers are on this machine"
            );
            Err(io::Error::new(io::ErrorKind::Unsupported, message))
        }
        _ => Ok(()),
    }
}

/// Describes the mount of `device`, if its locks are local. Unlike a path, the device is not misled
/// by links, bind mounts, or one mount on top of another.
fn local_locks(table: &str, device: u64) -> Option<String> {
    let device = format!("{}:{}", libc::major(device), libc::minor(device));
    table.lines().find_map(|line| {
        let (mount, file_system) = line.split_once(" - ")?;
        let mut mount = mount.split(' ').skip(2);
        let folder = (mount.next()? == device).then(|| mount.nth(1))??.replace("\\040", " ");
        let (kind, options) = (file_system.split(' ').next()?, file_system.rsplit(' ').next()?);
        let (_, local) = LOCAL_LOCKS.iter().find(|(kinds, _)| kinds.contains(&kind))?;
        let option = options.split(',').find(|option| local.contains(option))?;
        Some(format!("the {kind} file system at {folder:?} is mounted with `{option}`"))
    })
}

#[test]
fn mounts_with_local_locks_are_found_by_their_device() {
    const NFS3: &str = "rw,vers=3,rsize=1048576,wsize=1048576,namlen=255,hard";
    const TCP: &str = "proto=tcp,timeo=600,retrans=2,sec=sys";
    let table = format!(
        "\
26 1 259:2 / / rw,relatime shared:1 - ext4 /dev/nvme0n1p2 rw,errors=remount-ro
40 26 0:36 / /home rw,relatime shared:22 - autofs systemd-1 rw,fd=49,pgrp=1,timeout=0,direct
301 40 0:51 / /home rw,relatime shared:160 - nfs4 files:/home rw,vers=4.2,hard,{TCP},clientaddr=10.0.0.7,local_lock=none,addr=10.0.0.2
302 26 0:52 / /mnt/field\\040data rw,relatime - nfs files:/field {NFS3},nolock,{TCP},mountvers=3,local_lock=all,addr=10.0.0.2
303 26 0:53 / /samba rw,relatime shared:161 master:3 - nfs files:/samba {NFS3},{TCP},local_lock=flock,addr=10.0.0.2
304 26 0:54 / /posix rw,relatime shared:162 - nfs files:/posix {NFS3},{TCP},local_lock=posix,addr=10.0.0.2
305 26 0:55 / /share rw,relatime shared:163 - cifs //files/share rw,vers=3.1.1,cache=strict,soft,nounix,serverino,nobrl
410 26 1273:181606 / /scratch rw,nosuid shared:201 - lustre 10.1.0.1@o2ib:10.1.0.2@o2ib:/scratch rw,checksum,localflock,user_xattr,lazystatfs
411 26 3423:710532 / /localflock rw shared:202 - lustre 10.1.0.3@tcp:/work rw,checksum,flock,nouser_xattr,lruresize,lazystatfs
412 26 2001:5 /users/ada /data rw - lustre 10.1.0.4@tcp:/old rw,localflock
413 410 0:5 / /scratch/tmp rw shared:203 - tmpfs tmpfs rw,size=1024k
"
    );
    for (major, minor, expected) in [
        (259, 2, None),
        (0, 51, None),
        (0, 52, Some(("nfs", "/mnt/field data", "nolock"))),
        (0, 53, Some(("nfs", "/samba", "local_lock=flock"))),
        (0, 54, None),
        (0, 55, Some(("cifs", "/share", "nobrl"))),
        (1273, 181_606, Some(("lustre", "/scratch", "localflock"))),
        (3423, 710_532, None),
        (2001, 5, Some(("lustre", "/data", "localflock"))),
        (0, 5, None),
        (0, 99, None),
    ] {
        let expected = expected.map(|(kind, folder, option)| {
            format!("the {kind} file system at \"{folder}\" is mounted with `{option}`")
        });
        assert_eq!(local_locks(&table, libc::makedev(major, minor)), expected);
    }
}
