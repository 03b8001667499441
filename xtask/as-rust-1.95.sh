#!/bin/sh
# Runs rustc 1.94 with the features that 1.95 made stable. Cargo gives the compiler and its arguments.
RUSTC_BOOTSTRAP=1 exec "$@" '-Zcrate-attr=feature(cfg_select, if_let_guard)'
