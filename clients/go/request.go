package idgen

// A request is one statement without parameters. Its text holds its arguments and a tag that no other request has,
// and each row of the reply must begin with that tag. See route.go for how it is sent.

import (
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"fmt"
)

// errWrongReply means that the connection cannot be trusted any more.
var errWrongReply = errorf(ErrUnavailable, "the reply does not answer the request")

// scanner reads a row's columns after the tag.
type scanner func(columns ...any) error

type request struct {
	tag, text string
	onRow     func(scanner) error
}

// newRequest takes all of a SELECT but that word.
func newRequest(selection string, onRow func(scanner) error) (request, error) {
	var random [8]byte
	if _, err := rand.Read(random[:]); err != nil {
		return request{}, err
	}
	tag := hex.EncodeToString(random[:])
	return request{tag, "SELECT '" + tag + "', " + selection, onRow}, nil
}

// literal is SQL for a text of the user's. Hexadecimal digits mean the same under any setting, and the server then
// reads the bytes as it would read a parameter.
func literal[T ~string](text T) string {
	const format = "pg_catalog.convert_from(pg_catalog.decode('%x', 'hex'), pg_catalog.pg_client_encoding())"
	return fmt.Sprintf(format, string(text))
}

// read takes the results of a query. What onRow has seen counts only if there is no error.
func (r request) read(rows *sql.Rows, err error) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	var tag string
	targets := []any{&tag}
	scan := func(columns ...any) error {
		targets = append(targets[:1], columns...)
		if err := rows.Scan(targets...); err != nil {
			return fmt.Errorf("%w: %v", errWrongReply, err)
		}
		if tag != r.tag {
			return errWrongReply
		}
		return nil
	}
	for rows.Next() {
		if err := r.onRow(scan); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	// A reply without rows proves nothing, and no request has one.
	if tag != r.tag {
		return errWrongReply
	}
	return nil
}

// oneRow reads a reply of a single row into columns.
func oneRow(columns ...any) func(scanner) error {
	isRead := false
	return func(scan scanner) error {
		if isRead {
			return errWrongReply
		}
		isRead = true
		return scan(columns...)
	}
}
