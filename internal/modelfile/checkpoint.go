package modelfile

import (
	"os"
	"strconv"

	"github.com/heed-np/heed/internal/atomicfile"
)

const checkpointFormat = "heed-checkpoint"

// Checkpoint is an unfinished run.
type Checkpoint struct {
	// Data and Settings are fingerprints of what the run was given.
	Data, Settings string
	Threads        int
	State          []byte
}

// Save replaces the file at path, whole or not at all. It holds weights, so only its owner may read it.
func (c *Checkpoint) Save(path string) error {
	file := container{
		metadata: map[string]string{"data": c.Data, "settings": c.Settings, "threads": strconv.Itoa(c.Threads)},
		tensors:  []tensor{{"state", "U8", []int{len(c.State)}, c.State}},
	}
	data, err := file.encode(checkpointFormat)
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, data)
}

// LoadCheckpoint reads what Save wrote.
func LoadCheckpoint(path string) (*Checkpoint, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	c := &Checkpoint{}
	s, err := read(f, checkpointFormat)
	if err == nil {
		c.Data, c.Settings = s.metadata["data"], s.metadata["settings"]
		c.State, err = s.bytes("state", "U8")
	}
	if err == nil {
		c.Threads, err = strconv.Atoi(s.metadata["threads"])
	}
	return c, err
}
