//! A crate's top-level modules form layers: no two import each other, directly or through others.
//!
//! An import is any path from the crate's root, by `crate::` or `super::`. A name that `lib.rs`
//! imports stands for the module that it comes from. Tests may import anything.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::sources::{files, item_length, tokens};
use crate::shell::source;
use crate::{Result, all};

/// The crates that are held to this.
const LAYERED: &[&str] = &[
    "zarr-array",
    "zarr-buffer",
    "zarr-codecs",
    "zarr-derive",
    "zarr-dtype",
    "zarr-fill",
    "zarr-icechunk",
    "zarr-json",
    "zarr-meta",
    "zarr-store",
    "zarr-tools",
];

/// Modules that import nothing from the rest of their crate, since they are its oracle.
const STANDALONE: &[(&str, &str)] = &[("zarr-codecs", "reference")];

/// For each module, those that it imports, each with one place where it does.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

pub(super) fn check() -> Result {
    all(LAYERED.iter().map(|&name| {
        let imports = imports(&source(&format!("crates/{name}/src")))?;
        for (_, module) in STANDALONE.iter().filter(|(of, _)| *of == name) {
            let used = imports.get(*module).ok_or(format!("{name} has no module {module}"))?;
            if let Some(place) = used.values().next() {
                return Err(format!("{name}: {module} must stand alone, but {place}").into());
            }
        }
        let circles = imports.keys().filter_map(|module| shortest_circle(&imports, module));
        match circles.min_by_key(Vec::len) {
            Some(circle) => {
                Err(format!("{name} imports in a circle: {}", circle.join("; ")).into())
            }
            None => Ok(()),
        }
    }))
}

fn imports(folder: &Path) -> Result<Imports> {
    // The top-level module of each file, and how far below the root the file's own module is.
    let mut sources = Vec::new();
    for file in files(folder)? {
        let path = file.strip_prefix(folder)?.with_extension("");
        let names: Vec<_> =
            path.iter().filter_map(|it| it.to_str().filter(|&it| it != "mod")).collect();
        if names != ["lib"] && !names.contains(&"tests") {
            sources.push((names[0].to_owned(), names.len(), file));
        }
    }
    let mut imports: Imports = sources.iter().map(|it| (it.0.clone(), BTreeMap::new())).collect();

    let root = fs::read_to_string(folder.join("lib.rs"))?;
    let (root, mut homes) = (tokens(&root), BTreeMap::new());
    for at in (0..root.len()).filter(|&at| root[at] == "use") {
        for (mut path, name) in paths(&mut &root[at + 1..]) {
            path.retain(|&segment| segment != "crate" && segment != "self");
            let Some(&home) = path.first().filter(|&&it| imports.contains_key(it)) else {
                continue;
            };
            if name == "*" {
                return Err(
                    format!("{}: lib.rs hides names behind {home}::*", folder.display()).into()
                );
            }
            homes.insert(name, home);
        }
    }

    for (module, depth, file) in &sources {
        let (text, place) = (fs::read_to_string(file)?, file.strip_prefix(folder)?.display());
        for name in names_from_root(&tokens(&text), *depth) {
            if name == "*" {
                return Err(format!("{} imports all of the crate's root", file.display()).into());
            }
            let home = if imports.contains_key(name) { Some(&name) } else { homes.get(name) };
            if let Some(home) = home.filter(|&home| home != module) {
                let used = imports.entry(module.clone()).or_default();
                used.entry(home.to_string()).or_insert(format!("{place} uses {name}"));
            }
        }
    }
    Ok(imports)
}

/// The first name of each path from the crate's root, in a file that lies `depth` modules below it.
fn names_from_root<'a>(mut tokens: &[&'a str], depth: usize) -> Vec<&'a str> {
    // For each open brace, whether it is a module's.
    let (mut names, mut braces) = (Vec::new(), Vec::new());
    while !tokens.is_empty() {
        let mut length = 1;
        match tokens {
            ["#", "[", "test", "]", ..] | ["#", "[", "cfg", "(", "test", ")", ..] => {
                length = item_length(tokens);
            }
            ["crate" | "super", "::", ..] => {
                let up = vec!["super"; depth + braces.iter().filter(|&&it| it).count()];
                for (path, _) in paths(&mut tokens) {
                    let rest = path.strip_prefix(&["crate"]).or(path.strip_prefix(&up[..]));
                    names.extend(rest.and_then(<[_]>::first));
                }
                continue;
            }
            ["mod", _, "{", ..] => {
                braces.push(true);
                length = 3;
            }
            ["{", ..] => braces.push(false),
            ["}", ..] => _ = braces.pop(),
            _ => {}
        }
        tokens = &tokens[length..];
    }
    names
}

/// Takes a path, or a tree of them such as `a::{b, c::d as e}`. Gives each with the name that it binds.
fn paths<'a>(tokens: &mut &[&'a str]) -> Vec<(Vec<&'a str>, &'a str)> {
    let Some(&first) = tokens.split_off_first() else { return Vec::new() };
    match (first, *tokens) {
        ("{", _) => {
            let mut all = Vec::new();
            while tokens.first().is_some_and(|&token| token != "}") {
                all.extend(paths(tokens));
                *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
            }
            tokens.split_off_first();
            all
        }
        (_, ["::", rest @ ..]) => {
            *tokens = rest;
            let prefixed = |(path, name): (Vec<_>, _)| ([vec![first], path].concat(), name);
            paths(tokens).into_iter().map(prefixed).collect()
        }
        (_, ["as", name, rest @ ..]) => {
            *tokens = rest;
            vec![(vec![first], name)]
        }
        _ => vec![(vec![first], first)],
    }
}

/// The fewest imports that lead from `start` back to it.
fn shortest_circle<'a>(imports: &'a Imports, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut reached, mut next) = (vec![(start, Vec::new())], 0);
    while let Some((module, way)) = reached.get(next).cloned() {
        for (used, place) in &imports[module] {
            let way = [&way[..], &[place.as_str()]].concat();
            if used == start {
                return Some(way);
            }
            if reached.iter().all(|(known, _)| known != used) {
                reached.push((used, way));
            }
        }
        next += 1;
    }
    None
}
