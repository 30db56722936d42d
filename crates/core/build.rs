//! Tells the tests whether the public vectors are there, so that those which need them show as ignored if not.

fn main() {
    let here = std::env::current_dir().unwrap();
    let project = here.ancestors().find(|directory| directory.join("id_gen.control").exists());
    let vectors = project.map(|project| project.join("../shared/vectors")).filter(|vectors| vectors.is_dir());
    println!("cargo::rustc-check-cfg=cfg(has_vectors)");
    println!("cargo::rerun-if-changed={}", vectors.as_ref().unwrap_or(&here.join("Cargo.toml")).display());
    if vectors.is_some() {
        println!("cargo::rustc-cfg=has_vectors");
    }
}
