"""Lay a recording out: a caption, the world with the robot's trail, and a strip for each motor."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from modevo_ros.analysis.colors import INK, module_color
from modevo_ros.analysis.replay.camera import Camera
from modevo_ros.analysis.replay.record import SHORTEST_FRAME, Frame, Recording

# Pixels of a GIF. It is drawn OVERSAMPLE times as large and shrunk, which smooths the edges; a PNG is left large.
OVERSAMPLE = 2
WIDTH, MAX_VIEW_HEIGHT, CAPTION, STRIP, PAD = (OVERSAMPLE * size for size in (720, 460, 26, 22, 14))
TEXT_SIZE = 13 * OVERSAMPLE

FAINT, PAPER, TRAIL = "#e8e8e8", "white", (40, 112, 158, 110)
REAL_TIME_UP_TO = 30.0  # seconds; a longer episode is sped up
FAST_FRAME = 0.08
LAST_FRAME = 2.0
PALETTE_SIZE = 63  # one more marks unchanged pixels


class Film:
    """Draws a recording under a title, as an animation or as one picture."""

    def __init__(self, recording: Recording, title: str) -> None:
        self.recording, self.title = recording, title
        shapes = (shape for frame in recording.frames for shape in frame.shapes)
        self.camera = Camera(shapes, WIDTH, MAX_VIEW_HEIGHT, top=CAPTION)
        self.font = ImageFont.load_default(TEXT_SIZE)
        labels = max(self.font.getlength(port.name) for port in recording.task.outputs)
        self.left = min(round(labels) + PAD + 3 * OVERSAMPLE, WIDTH // 2)  # of the strips
        tallies = [frame.tally for frame in recording.frames]
        self.counts = [name for name in recording.task.measures if all(tally[name] % 1 == 0 for tally in tallies)]
        self.duration = recording.frames[-1].time
        self.times = np.array([moment.time for moment in recording.moments])
        places = np.array([moment.position or (np.nan,) * 3 for moment in recording.moments])
        known = np.isfinite(places).all(axis=1)
        self.trail_times, self.trail = self.times[known], self.camera.project(places[known])
        self.strips_top = CAPTION + self.camera.height
        self.strips = self._strips()
        self.background = self._background()

    def png(self) -> bytes:
        """Return the content of a PNG file of the episode's end."""
        file = io.BytesIO()
        self._draw(self.recording.frames[-1], "").save(file, "png")
        return file.getvalue()

    def gif(self) -> bytes:
        """Return the content of a GIF file of the episode. One that is longer than `REAL_TIME_UP_TO` is sped up."""
        frames, interval = self.recording.frames, self.recording.interval
        shown = max(round(interval, 2), SHORTEST_FRAME) if self.duration <= REAL_TIME_UP_TO else FAST_FRAME
        pace = f" at {interval / shown:.2g}x" if abs(interval / shown - 1) > 0.05 else ""
        # With one palette for all frames, each stores only the pixels that changed.
        samples = [
            np.asarray(self._draw(frames[index], pace).reduce(OVERSAMPLE)) for index in (0, len(frames) // 2, -1)
        ]
        palette = Image.fromarray(np.concatenate(samples)).quantize(PALETTE_SIZE, Image.Quantize.FASTOCTREE)

        def pictures() -> Iterator[Image.Image]:
            for frame in frames:
                yield self._draw(frame, pace).reduce(OVERSAMPLE).quantize(palette=palette, dither=Image.Dither.NONE)

        file, rest = io.BytesIO(), pictures()
        milliseconds = [round(1000 * shown)] * (len(frames) - 1) + [round(1000 * LAST_FRAME)]
        options = {"duration": milliseconds, "loop": 0, "palette": palette.palette, "transparency": PALETTE_SIZE}
        next(rest).save(file, "gif", save_all=True, append_images=rest, optimize=True, **options)
        return file.getvalue()

    def _draw(self, frame: Frame, pace: str) -> Image.Image:
        """Return one frame at its large size. `pace` follows the time in the caption, as in " at 4x"."""
        picture = self.background.copy()
        pen = ImageDraw.Draw(picture, "RGBA")
        trail = self.trail[: np.searchsorted(self.trail_times, frame.time, "right")].ravel().tolist()
        self.camera.draw(pen, frame.shapes, lambda pen: pen.line(trail, TRAIL, OVERSAMPLE) if len(trail) > 2 else None)
        picture.paste(
            self.strips.crop((0, 0, self._column(frame.time), self.strips.height)), (self.left, self.strips_top)
        )
        caption, room = f"{frame.time:.1f} s{pace}", WIDTH - 3 * PAD - self.font.getlength(self.title)
        for name in self.counts[::-1]:
            longer = f"{name} {frame.tally[name]:.4g}    {caption}"
            if frame.tally[name] and self.font.getlength(longer) < room:
                caption = longer
        pen.text((WIDTH - PAD, CAPTION), caption, INK, self.font, "rd")
        return picture

    def _column(self, time: float) -> int:
        """Return the pixel, from a strip's left end, that stands for a time in seconds."""
        return round((WIDTH - self.left - PAD) * time / self.duration)

    def _strips(self) -> Image.Image:
        """Return each output over time, as a bar from zero on a tint of the module that had the motor."""
        ports, moments = self.recording.task.outputs, self.recording.moments
        strips = Image.new("RGB", (self._column(self.duration), STRIP * len(ports)), PAPER)
        pen, tall = ImageDraw.Draw(strips, "RGBA"), STRIP - 3 * OVERSAMPLE
        edges = [self._column(time) for time in (*self.times, self.duration)]
        for row, port in enumerate(ports):
            values = np.nan_to_num([0.0, *(moment.action[row] for moment in moments)])
            zero, *levels = (row * STRIP + np.interp(values, (port.low, port.high), (tall, 0))).tolist()
            for moment, left, right, level in zip(moments, edges, edges[1:], levels, strict=False):
                color = module_color(moment.winners.get(port.name, 0))
                if right > left:
                    pen.rectangle((left, row * STRIP, right - 1, row * STRIP + tall), color + "38")
                pen.rectangle((left, min(zero, level), max(left, right - 1), max(zero, level)), color)
        return strips

    def _background(self) -> Image.Image:
        """Return what is the same in every frame."""
        modules = sorted({winner for moment in self.recording.moments for winner in moment.winners.values()})
        bottom = self.strips_top + self.strips.height
        height = bottom + (STRIP if modules else PAD // 2)
        sheet = Image.new("RGB", (WIDTH, height + height % OVERSAMPLE), PAPER)
        pen = ImageDraw.Draw(sheet)
        pen.text((PAD, CAPTION), self.title, INK, self.font, "ld")
        for row, port in enumerate(self.recording.task.outputs):
            top = self.strips_top + row * STRIP
            pen.text((self.left - 3 * OVERSAMPLE, top), port.name, INK, self.font, "ra")
            pen.rectangle((self.left, top, WIDTH - PAD - 1, top + STRIP - 3 * OVERSAMPLE), FAINT)
        left = self.left
        for module in modules:
            label = f"module {module + 1}"
            pen.rectangle(
                (left, bottom + 3 * OVERSAMPLE, left + 10 * OVERSAMPLE, bottom + 13 * OVERSAMPLE), module_color(module)
            )
            pen.text((left + PAD, bottom), label, INK, self.font, "la")
            left += round(self.font.getlength(label)) + 2 * PAD
        return sheet
