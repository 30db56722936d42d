//! Databases of any encoding, reached through psql with no conversion, since not all of them convert to UTF-8.

use id_gen_tests::{Cluster, run};

pub struct Database<'a> {
    cluster: &'a Cluster,
    pub name: String,
    pub encoding: &'static str,
}

impl<'a> Database<'a> {
    /// A database with the extension. Its name is stored as UTF-8, whatever its own encoding is.
    pub fn create(cluster: &'a Cluster, name: &str, encoding: &'static str) -> Self {
        cluster.session().run(&format!(r#"CREATE DATABASE "{name}" TEMPLATE template0 ENCODING '{encoding}'"#));
        let database = Self { cluster, name: name.into(), encoding };
        database.text("CREATE EXTENSION id_gen");
        database
    }

    /// What one statement prints for a role.
    #[track_caller]
    pub fn text_as(&self, role: &str, sql: &str) -> String {
        let options = ["-XAtq", "-v", "VERBOSITY=verbose", "-U", role, "-d", &self.name, "-c", sql];
        run(self.cluster.tool("psql").env("PGCLIENTENCODING", "SQL_ASCII").args(options)).trim_end().into()
    }

    #[track_caller]
    pub fn text(&self, sql: &str) -> String {
        self.text_as("postgres", sql)
    }

    #[track_caller]
    pub fn prints(&self, sql: &str, expected: &str) {
        assert_eq!(self.text(sql), expected, "{}: {sql}", self.encoding);
    }

    /// An expression for the text that has these bytes.
    pub fn of_hex(&self, hex: &str) -> String {
        format!("convert_from(decode('{hex}', 'hex'), '{}')", self.encoding)
    }

    /// An expression for a text's bytes. It fails for bytes that are invalid in this encoding.
    pub fn hex_of(&self, text: &str) -> String {
        format!("encode(convert_to({text}, '{}'), 'hex')", self.encoding)
    }

    /// Asserts that each of these has rows, and that they are valid text, as a dump needs.
    #[track_caller]
    pub fn assert_valid(&self, relations: &[&str]) {
        for relation in relations {
            self.prints(&format!("SELECT count({}) > 0 FROM id_gen.{relation} t", self.hex_of("t::text")), "t");
        }
    }
}
