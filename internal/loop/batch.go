package loop

import "iter"

// InBatches hands a stream to handle in slices, and stops at the first error.
func InBatches[T any](stream iter.Seq2[T, error], size int, handle func([]T) error) error {
	var batch []T
	for element, err := range stream {
		if batch = append(batch, element); err == nil && len(batch) == size {
			err, batch = handle(batch), nil
		}
		if err != nil {
			return err
		}
	}
	if len(batch) == 0 {
		return nil
	}
	return handle(batch)
}
