/*
 * The store.  For each file on disk, the state folder has NAME.seen, a copy of it.  While the disk
 * refuses a write, the state folder also has NAME, which is then the newest of the three.
 */
#include "nodevet/state/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "migrations.h"
#include "nodevet/state/paths.h"
#include "nodevet/util/clock.h"
#include "nodevet/util/file.h"
#include "nodevet/util/long_text.h"

/* With a copy to fall back on, a slow disk is not worth a long wait. */
#define WAIT_WITH_COPY_MS SECOND_MS

/* Where the two folders are one, the file is its own copy. */
static const char *copy_path(struct path *path, const char *name)
{
	return path_in_state(path, TEXT("%s%s", name, paths_share_one_folder() ? "" : ".seen"));
}

static bool read_copy(const char *name, struct records *records)
{
	struct path path;

	return records_read_trusted(name, copy_path(&path, name), records);
}

/* An old copy would mislead, so one that cannot be replaced is removed. */
static void write_copy(const char *name, const struct records *records)
{
	struct buffer text = {0};
	struct path path;

	if (paths_share_one_folder())
		return;
	records_format(name, records, &text);
	if (file_replace(copy_path(&path, name), &text, 0600, FILE_VOLATILE) < 0)
		unlink(path.text);
	buffer_free(&text);
}

/* For a reader.  It holds no lock, so it must not replace a writer's newer copy. */
static void create_copy(const char *name, const struct records *records)
{
	struct buffer text = {0};
	struct path path;
	int fd = paths_share_one_folder() ? -1
					  : open(copy_path(&path, name),
						 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return;
	records_format(name, records, &text);
	if (file_write_all(fd, text.data, text.length) < 0)
		unlink(path.text);
	close(fd);
	buffer_free(&text);
}

static void note_damage(struct stored *stored, const char *path)
{
	stored->outcome = DISK_UNSOUND;
	error_set(&stored->error, "%s is damaged or from another version", path);
}

bool store_is_unsaved(const char *name)
{
	return !paths_share_one_folder() && state_has_file(name);
}

/* Takes the records that the disk has refused.  False if there are none. */
static bool read_unsaved(struct stored *stored)
{
	struct buffer text = {0};
	struct path path;

	if (!store_is_unsaved(stored->name))
		return false;
	path_in_state(&path, stored->name);
	stored->is_known = file_read_trusted(path.text, RECORDS_SIZE_LIMIT, &text) &&
			   (records_parse(stored->name, &text, &stored->records) == 0 ||
			    migrate_is_removal(stored->name, &text));
	if (!stored->is_known)
		note_damage(stored, path.text);
	buffer_free(&text);
	return true;
}

/* Frees the file's contents. */
static void take_file(struct stored *stored, struct disk_file *file)
{
	struct path path;

	stored->outcome = file->outcome;
	stored->error = file->error;
	if (file->outcome == DISK_DONE &&
	    records_parse(stored->name, &file->contents, &stored->records) < 0)
		note_damage(stored, path_on_disk(&path, stored->name));
	stored->is_known = stored->outcome <= DISK_ABSENT;
	buffer_free(&file->contents);
}

int store_read(const char *name, struct records *records, struct error *error)
{
	struct stored stored = {name};
	struct disk_file file = {name};

	if (!read_unsaved(&stored)) {
		disk_read(&file, 1, DISK_WAIT_MS);
		take_file(&stored, &file);
	}
	*records = stored.records;
	return stored.is_known ? 0 : error_set(error, "%s", stored.error.text);
}

bool store_read_copy(const char *name, struct records *records)
{
	struct stored stored = {name};

	if (!read_unsaved(&stored))
		return read_copy(name, records);
	*records = stored.records;
	return stored.is_known;
}

int store_read_cached(const char *name, struct records *records, struct error *error)
{
	if (store_read_copy(name, records))
		return 0;
	if (store_read(name, records, error) < 0)
		return -1;
	create_copy(name, records);
	return 0;
}

int store_write_to_disk(const char *name, const struct records *records, struct error *error)
{
	struct buffer text = {0};
	struct path unsaved;
	int status = 0;

	records_format(name, records, &text);
	path_in_state(&unsaved, name);
	if (disk_write(name, records->count ? &text : NULL, 0600, error) == 0) {
		write_copy(name, records);
		if (!paths_share_one_folder())
			unlink(unsaved.text);
	} else {
		status = errno == EROFS ? STORE_DISK_IS_READ_ONLY : STORE_DISK_FAILED;
		if (paths_share_one_folder() || paths_prepare_state(NULL) < 0 ||
		    file_replace(unsaved.text, &text, 0600, FILE_VOLATILE) < 0)
			status = -1;
	}
	buffer_free(&text);
	return status;
}

int store_write(const char *name, const struct records *records, struct error *error)
{
	return store_write_to_disk(name, records, error) < 0 ? -1 : 0;
}

static void save_again(struct stored *stored)
{
	if (!stored->is_known)
		return;

	int status = store_write_to_disk(stored->name, &stored->records, &stored->error);
	stored->is_unsaved = status != 0 && status != STORE_DISK_IS_READ_ONLY;
}

/* Brings the copy up to date, or falls back on it. */
static void compare_with_copy(struct stored *stored, struct records *copy, bool has_copy)
{
	if (stored->is_known) {
		if (!has_copy || !records_are_equal(copy, &stored->records))
			write_copy(stored->name, &stored->records);
		records_free(copy);
	} else {
		stored->records = *copy;
		stored->is_known = has_copy;
	}
}

void store_refresh(struct stored *items, size_t count)
{
	struct disk_file *files = xcalloc(count, sizeof(*files));
	struct stored *copies = xcalloc(count, sizeof(*copies));
	int64_t wait_ms = WAIT_WITH_COPY_MS;

	for (size_t i = 0; i < count; i++) {
		files[i].name = items[i].name;
		copies[i].is_known = read_copy(items[i].name, &copies[i].records);
		if (!copies[i].is_known)
			wait_ms = DISK_WAIT_MS;
	}
	disk_read(files, count, wait_ms);
	for (size_t i = 0; i < count; i++) {
		if (read_unsaved(&items[i])) {
			save_again(&items[i]);
			buffer_free(&files[i].contents);
			records_free(&copies[i].records);
		} else {
			take_file(&items[i], &files[i]);
			compare_with_copy(&items[i], &copies[i].records, copies[i].is_known);
		}
	}
	free(copies);
	free(files);
}
