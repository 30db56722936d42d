-- The warehouse merges both shards into one set of tables. It needs no id_gen.
\ir tables.sql
CREATE SUBSCRIPTION east CONNECTION :'east' PUBLICATION shop;
CREATE SUBSCRIPTION west CONNECTION :'west' PUBLICATION shop;
