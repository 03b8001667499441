#![no_main]

fuzz_checks::entry_points!(ICECHUNK);
