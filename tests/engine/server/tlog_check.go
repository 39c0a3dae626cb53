// Checks notes and proofs with Go's own packages, and prints "ok" or "bad" for each case in the JSON on stdin.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A case is an entry under a checkpoint, or, with Old, two checkpoints.
type Case struct {
	Key, Note, Old, Entry string
	Position              int64
	Proof                 []tlog.Hash
}

func open(key, text string) (tlog.Tree, error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tlog.Tree{}, err
	}
	opened, err := note.Open([]byte(text), note.VerifierList(verifier))
	if err != nil {
		return tlog.Tree{}, err
	}
	lines := strings.Split(opened.Text, "\n")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	if err != nil {
		return tlog.Tree{}, err
	}
	root, err := tlog.ParseHash(lines[2])
	return tlog.Tree{N: size, Hash: root}, err
}

func check(c Case) error {
	tree, err := open(c.Key, c.Note)
	if err != nil {
		return err
	}
	if c.Old == "" {
		return tlog.CheckRecord(c.Proof, tree.N, tree.Hash, c.Position, tlog.RecordHash([]byte(c.Entry)))
	}
	old, err := open(c.Key, c.Old)
	if err != nil {
		return err
	}
	return tlog.CheckTree(c.Proof, tree.N, tree.Hash, old.N, old.Hash)
}

func main() {
	var cases []Case
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		panic(err)
	}
	for _, c := range cases {
		if check(c) == nil {
			fmt.Println("ok")
		} else {
			fmt.Println("bad")
		}
	}
}
