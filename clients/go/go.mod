module idgen

go 1.19
