//! The gate notices a change to a real golden store, and zarrkit writes every description.

use std::fs;
use std::path::Path;

use zarr_conformance::{Runner, Status, Suite};

#[test]
fn a_changed_golden_byte_fails_the_gate() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../stores/v2/types/zarrjs-int32");
    let cases = tempfile::tempdir().unwrap();
    let copy = cases.path().join("int32");
    fs::create_dir_all(copy.join("store")).unwrap();
    for file in ["case.json", "store/.zarray", "store/0", "store/2"] {
        fs::copy(golden.join(file), copy.join(file)).unwrap();
    }
    let runner = Runner::new(env!("CARGO_BIN_EXE_zarrkit-adapter"), [""; 0]).strict(true);
    let run = || runner.run(&Suite::load(&cases).unwrap()).unwrap();
    assert!(run().is_success(), "{}", run());

    // The second element of the third chunk of eight.
    let mut chunk = fs::read(copy.join("store/2")).unwrap();
    chunk[5] ^= 1;
    fs::write(copy.join("store/2"), chunk).unwrap();
    let report = run();
    assert!(!report.is_success());
    assert!(report.outcomes()[0].detail().contains("element [17] is"), "{report}");
}

#[test]
fn every_description_is_written_and_has_its_values() {
    let written = tempfile::tempdir().unwrap();
    let runner = Runner::new(env!("CARGO_BIN_EXE_zarrkit-adapter"), [""; 0]).strict(true);
    let writing = runner.write(&Suite::descriptions().unwrap(), &written).unwrap();
    assert!(writing.is_success(), "{writing}");
    let reading = runner.run(&Suite::load(&written).unwrap()).unwrap();
    assert_eq!(reading.count(Status::Passed), writing.outcomes().len(), "{reading}");
}
