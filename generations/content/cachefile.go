package content

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"cinch/internal/disk"
)

// The cache's file is cacheHeader, followed by batches of records. A batch starts with three numbers of four bytes: a
// checksum of the rest of the batch, the size of its records in bytes, and their count. A later record replaces an
// earlier one with the same key, so a run that has changed a few records only appends them.
const (
	cacheHeader = "cinch cache 3\n"
	cacheLimit  = 1 << 30
	batchHead   = 12
)

// read loads the file's records, up to its first damaged batch.
func (c *Cache) read() {
	data, _ := disk.ReadFile(c.path, cacheLimit)
	rest, known := bytes.CutPrefix(data, []byte(cacheHeader))
	first, count, rest := cutBatch(rest)
	if !known {
		count = 0
	}
	c.records, c.roomToAppend = make(map[string]*record, count), count+count/4
	for batch := first; count > 0; batch, count, rest = cutBatch(rest) {
		list := make([]record, count)
		for i := range list {
			var key, value string
			key, batch = cutField(batch)
			value, batch = cutField(batch)
			list[i].data, c.records[key] = nodes(value), &list[i]
		}
		c.roomToAppend -= count
	}
	if len(rest) > 0 {
		c.roomToAppend = 0 // a batch appended after a damaged one would never be read, so Save must rewrite the file
	}
}

// cutBatch returns the records of the first batch in data, and the bytes after it. If that batch is damaged, count is 0
// and rest is data.
func cutBatch(data []byte) (records string, count int, rest []byte) {
	if len(data) < batchHead {
		return "", 0, data
	}
	end := batchHead + int(binary.LittleEndian.Uint32(data[4:]))
	if end > len(data) || crc32.ChecksumIEEE(data[4:end]) != binary.LittleEndian.Uint32(data) {
		return "", 0, data
	}
	return string(data[batchHead:end]), int(binary.LittleEndian.Uint32(data[8:])), data[end:]
}

// appendBatch appends the records with these keys to data.
func (c *Cache) appendBatch(data []byte, keys []string) []byte {
	start, size := len(data), 0
	for _, key := range keys {
		size += len(key) + len(c.records[key].data) + 8
	}
	data = append(slices.Grow(data, batchHead+size), make([]byte, batchHead)...)
	for _, key := range keys {
		data = appendField(appendField(data, key), string(c.records[key].data))
	}
	batch := data[start:]
	binary.LittleEndian.PutUint32(batch[4:], uint32(len(batch)-batchHead))
	binary.LittleEndian.PutUint32(batch[8:], uint32(len(keys)))
	binary.LittleEndian.PutUint32(batch, crc32.ChecksumIEEE(batch[4:]))
	return data
}

// Save writes the records that have changed. The file is not synced, since its checksums reveal a partial write.
func (c *Cache) Save() error {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := c.changed
	if c.changed = nil; len(changed) == 0 {
		return nil
	}
	if c.roomToAppend -= len(changed); c.roomToAppend >= 0 {
		if file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, err = file.Write(c.appendBatch(nil, changed))
			return errors.Join(err, file.Close())
		}
	}
	return c.writeAll()
}

// writeAll writes the whole cache file anew. It keeps the records that this run did not use, since another owner or
// command may need them. It drops them only once they far outnumber the used ones.
func (c *Cache) writeAll() error {
	var keys, unusedKeys []string
	for key, r := range c.records {
		if r.state.Load() == unused {
			unusedKeys = append(unusedKeys, key)
		} else {
			keys = append(keys, key)
		}
	}
	if len(unusedKeys) < 3*len(keys)+4096 {
		keys = append(keys, unusedKeys...)
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	// Remove the old file first. If it were truncated or replaced by a rename, ext4 would write the new data to disk at
	// once, which is slow.
	_ = os.Remove(c.path)
	c.roomToAppend = len(keys) / 4
	return os.WriteFile(c.path, c.appendBatch([]byte(cacheHeader), keys), 0o600)
}

func appendField(data []byte, field string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func cutField(data string) (field, rest string) {
	size, n := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	return data[n:][:size], data[n:][size:]
}
