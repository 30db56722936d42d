module idgen/example

go 1.19

require (
	github.com/lib/pq v1.10.7
	idgen v0.0.0
)

replace idgen => ../
