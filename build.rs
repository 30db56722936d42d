//! Lets the library find the libpq of the PostgreSQL that it is built for.

fn main() {
    println!("cargo::rerun-if-env-changed=PQ_LIB_DIR");
    // The system's own directories are searched anyway, and packages must not name them.
    if let Some(directory) = std::env::var("PQ_LIB_DIR").ok().filter(|directory| !directory.starts_with("/usr/lib")) {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-rpath,{directory}");
    }
}
