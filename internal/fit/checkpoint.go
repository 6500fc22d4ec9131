package fit

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/heed-np/heed/internal/diag"
	"github.com/heed-np/heed/internal/modelfile"
	"github.com/heed-np/heed/internal/train"
)

// snapshot is a run between two rounds.
type snapshot struct {
	Pace    pace
	Elapsed time.Duration
	Bests   []best
	States  []train.State
	// Sizes are those of the vectors, which follow the rest as plain bytes: gob is many times slower.
	Sizes []int
}

func (s *snapshot) vectors() (all []*[]float32) {
	for i := range s.Bests {
		q := &s.Bests[i]
		q.Weights = slices.Clone(q.Weights) // The run shares the old list.
		for k := range q.Weights {
			all = append(all, &q.Weights[k])
		}
	}
	for i := range s.States {
		t := &s.States[i]
		all = append(all, &t.Weights, &t.Average, &t.First, &t.Second)
	}
	return all
}

// encode empties the snapshot's vectors as it goes.
func (s *snapshot) encode() ([]byte, error) {
	var vectors [][]float32
	size := 0
	for _, v := range s.vectors() {
		vectors, s.Sizes, size = append(vectors, *v), append(s.Sizes, len(*v)), size+binary.Size(*v)
		*v = nil
	}
	var head bytes.Buffer
	err := gob.NewEncoder(&head).Encode(s)
	state := slices.Grow(head.Bytes(), size)
	for i := 0; i < len(vectors) && err == nil; i++ {
		state, err = binary.Append(state, binary.LittleEndian, vectors[i])
	}
	return state, err
}

func (s *snapshot) decode(state []byte) error {
	in := bytes.NewReader(state)
	if err := gob.NewDecoder(in).Decode(s); err != nil {
		return err
	}
	for i, v := range s.vectors() {
		if i >= len(s.Sizes) || s.Sizes[i] > in.Len() {
			return errOtherRun
		}
		if s.Sizes[i] > 0 {
			*v = make([]float32, s.Sizes[i])
			if err := binary.Read(in, binary.LittleEndian, *v); err != nil {
				return err
			}
		}
	}
	return nil
}

// findCheckpoint returns the state to resume from, if any. It refuses to replace a checkpoint unasked.
func (r *run) findCheckpoint(s *Settings) (state []byte, _ []diag.Warning, err error) {
	const resume diag.Setting = "resume"
	if s.Checkpoint == "" && s.Cluster == nil {
		return nil, nil, nil
	}
	data, dataErr := json.Marshal(r.data.fingerprint())
	settings, err := json.Marshal([]any{s, s.Time})
	r.identity = modelfile.Checkpoint{Data: fmt.Sprintf("%x", sha256.Sum256(data)), Settings: string(settings)}
	if err := cmp.Or(dataErr, err); err != nil || s.Checkpoint == "" {
		return nil, nil, err
	}
	old, err := modelfile.LoadCheckpoint(s.Checkpoint)
	switch none := errors.Is(err, fs.ErrNotExist); {
	case none && s.Resume:
		return nil, []diag.Warning{{Kind: "started_afresh", Message: "there is no checkpoint at " + s.Checkpoint + ", so training starts afresh"}}, nil
	case none:
		return nil, nil, nil
	case err != nil:
		return nil, nil, fmt.Errorf("%s cannot be resumed (%w); delete it to start afresh", s.Checkpoint, err)
	case !s.Resume:
		return nil, nil, diag.Errorf("%s holds an unfinished run; finish it with %s, or delete the file to start afresh", s.Checkpoint, resume)
	case old.Data != r.identity.Data:
		return nil, nil, fmt.Errorf("%s is of a run with other data or columns; run it again as it was, or delete the file to start afresh", s.Checkpoint)
	case old.Settings != r.identity.Settings:
		return nil, nil, fmt.Errorf("%s is of a run with other settings; run it again as it was, or delete the file to start afresh", s.Checkpoint)
	}
	// The order of sums follows the threads, so even on other cores the run keeps its number of them.
	s.Threads = cmp.Or(s.Threads, old.Threads)
	return old.State, nil, nil
}

func (r *run) checkpoint() error {
	s := &r.settings
	if s.Checkpoint == "" || s.Cluster != nil && s.Cluster.Rank() != 0 {
		return nil
	}
	start, saved := time.Now(), snapshot{Pace: r.pace, Elapsed: time.Since(r.start)}
	for _, q := range r.kinds {
		saved.Bests = append(saved.Bests, q.best)
		for _, t := range q.trainers {
			saved.States = append(saved.States, t.State)
		}
	}
	state, err := saved.encode()
	if err != nil {
		return err
	}
	file := r.identity
	file.State, file.Threads = state, s.Threads
	err = file.Save(s.Checkpoint)
	r.lastSaved, r.savingTime = time.Now(), time.Since(start)
	r.saving += r.savingTime
	return err
}

var errOtherRun = errors.New("the checkpoint is of a run with other settings")

func (r *run) restore(state []byte) error {
	var saved snapshot
	if err := saved.decode(state); err != nil {
		return fmt.Errorf("reading the checkpoint: %w", err)
	}
	if len(saved.Bests) != len(r.kinds) || len(saved.States) != len(r.kinds)*len(r.folds) {
		return errOtherRun
	}
	r.pace, r.start = saved.Pace, r.start.Add(-saved.Elapsed)
	for place, q := range r.kinds {
		q.best = saved.Bests[place]
		for i, t := range q.trainers {
			state := saved.States[place*len(r.folds)+i]
			if len(state.Weights) != len(t.Weights) {
				return errOtherRun
			}
			t.State = state
		}
	}
	return nil
}
