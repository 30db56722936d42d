module idgen/bench

go 1.19

require (
	github.com/lib/pq v1.10.7
	idgen v0.0.0
)

require github.com/bwmarrin/snowflake v0.3.0 // indirect

replace idgen => ../../clients/go
