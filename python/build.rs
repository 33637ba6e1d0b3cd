//! Names the build by a hash of the compiler's sources, so that cached code never outlives its compiler.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_EXTENSION").is_none() {
        return;
    }
    let crates = entries(Path::new("..")).into_iter().filter(|folder| folder.join("Cargo.toml").exists());
    let is_source = |path: &PathBuf| {
        path.ends_with("src") || path.ends_with("rules") || path.extension().is_some_and(|end| end == "rise")
    };
    let mut hasher = DefaultHasher::new();
    for path in crates
        .flat_map(|folder| entries(&folder))
        .filter(is_source)
        .chain(["../src".into(), "../Cargo.lock".into()])
    {
        println!("cargo::rerun-if-changed={}", path.display());
        add(&path, &mut hasher);
    }
    println!("cargo::rustc-env=RISEC_BUILD={:016x}", hasher.finish());
}

fn add(path: &Path, hasher: &mut DefaultHasher) {
    match fs::read(path) {
        Ok(bytes) => hasher.write(&bytes),
        Err(_) => entries(path).iter().for_each(|entry| add(entry, hasher)),
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
