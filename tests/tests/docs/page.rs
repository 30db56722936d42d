//! Finding the manual's pages.

use id_gen_tests::project_root;
use pulldown_cmark::{Options, Parser};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

impl Page {
    /// `path` is absolute, or relative to the project.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = project_root().join(path);
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    /// The Markdown files at the top of the project and in `docs`.
    pub fn all() -> Vec<Self> {
        let directories = [project_root().to_owned(), project_root().join("docs")];
        let files = directories.iter().flat_map(|directory| fs::read_dir(directory).unwrap());
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).filter(|path| is_markdown(path)).collect();
        paths.sort();
        paths.iter().map(Self::read).collect()
    }

    pub fn invented(text: &str) -> Self {
        Self { path: project_root().join("invented.md"), text: text.into() }
    }

    pub fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
}
