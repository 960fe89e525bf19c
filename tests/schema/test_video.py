import struct
import tracemalloc

import numpy as np
import pytest

from circuitbook.datasets import DataError
from circuitbook.schema.embedding import find_shots
from circuitbook.schema.footage import SHIPPED, Shot, read_table
from circuitbook.schema.video import find_cuts, read_frames, standard_frame


def test_a_film_is_divided_at_its_cut(film):
    assert find_shots(film) == [
        Shot("base.mp4", 0, 50, 0.0, 2.0, "nothing"),
        Shot("base.mp4", 50, 100, 2.0, 2.0, "cut"),
    ]


@pytest.mark.parametrize(
    "options", ["-c copy a.mkv", "-pix_fmt gray b.mp4", "-vf pad=320:568:0:194 c.mp4"]
)
def test_other_containers_formats_and_shapes_give_the_same_cut(film, ffmpeg, options):
    assert find_cuts(ffmpeg(f"-i base.mp4 {options}"))[0] == [50]


def test_times_are_those_that_a_player_shows(film, ffmpeg):
    uneven = ffmpeg("-i base.mp4 -vf setpts='if(lt(N,25),N*3,N+50)/25/TB' -fps_mode vfr vfr.mp4")
    assert find_shots(uneven)[1].onset == pytest.approx(4.0)


def difference(first, second, frame=60):
    a, b = (next(read_frames(path, [frame])).astype(float) for path in (first, second))
    return np.abs(a - b).mean()


def test_black_bars_are_trimmed(film, ffmpeg):
    assert difference(film, ffmpeg("-i base.mp4 -vf pad=400:568:40:194 bars.mp4")) < 3


def test_a_rotated_film_is_turned_as_ffmpeg_turns_it(film, ffmpeg):
    # ffmpeg's option for this changed between versions, so write the track's matrix directly.
    data, one = bytearray(film.read_bytes()), 0x10000
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, one, 0, -one, 0)
    (flagged := film.with_name("phone.mp4")).write_bytes(data)
    assert difference(flagged, ffmpeg("-i phone.mp4 upright.mp4")) < 3
    assert difference(flagged, film) > 30


@pytest.mark.parametrize("shape", [(1080, 1920), (204, 480), (641, 359), (9, 16)])
def test_every_frame_gets_the_same_size(shape):
    assert standard_frame(np.zeros((*shape, 3), np.uint8)).shape == (180, 320, 3)


def test_memory_does_not_grow_with_a_films_length(film, ffmpeg):
    def peak(path, frames):
        tracemalloc.start()
        find_cuts(path)
        assert sum(1 for _ in read_frames(path, range(0, frames, 10))) == frames // 10
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    longer = ffmpeg("-stream_loop 7 -i base.mp4 -c copy long.mp4")
    one_frame = 320 * 180 * 3
    assert peak(longer, 800) < peak(film, 100) + 3 * one_frame


def test_a_film_with_no_cuts_is_refused(ffmpeg):
    with pytest.raises(DataError, match=r"no cuts in .*still\.mp4.*edited film"):
        find_cuts(ffmpeg("-f lavfi -i smptebars=s=320x180:d=1 still.mp4"))


def test_a_file_with_no_picture_is_refused(ffmpeg):
    with pytest.raises(DataError, match="no video stream"):
        find_cuts(ffmpeg("-f lavfi -i sine=d=1 audio.mp4"))


def test_missing_and_damaged_films_are_named(film, tmp_path):
    half = tmp_path / "half.mp4"
    half.write_bytes(film.read_bytes()[: film.stat().st_size // 2])
    for path in (half, tmp_path / "absent.mp4"):
        with pytest.raises(DataError, match=f"{path.name}.*complete video"):
            find_cuts(path)


def test_a_frame_past_the_end_is_refused(film):
    with pytest.raises(DataError, match="ends before frame 100"):
        list(read_frames(film, [99, 100]))


def test_the_detector_still_finds_the_cuts_that_were_labelled(raw_file):
    rows = [row for row in read_table(SHIPPED / "cuts.csv") if row["film"] == "sol_levante.mp4"]
    detected = [int(row["frame"]) for row in rows if row["detected"] == "yes"]
    assert find_cuts(raw_file("films/sol_levante.mp4"))[0] == detected
