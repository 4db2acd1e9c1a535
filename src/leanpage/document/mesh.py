"""Where each point of a flattened page lies on the photograph that it was taken from."""

from dataclasses import dataclass

from leanpage.document.geometry import Affine, Box

Point = tuple[float, float]
_EDGE_STEPS, _NEWTON_STEPS = 8, 12


@dataclass(frozen=True, slots=True)
class Mesh:
    """The flat page is `width` by `height`. An even grid over it, from corner to corner, lies at `xs` and `ys`."""

    width: float
    height: float
    columns: int
    xs: tuple[float, ...]  # row by row
    ys: tuple[float, ...]

    @property
    def rows(self) -> int:
        return len(self.xs) // self.columns

    def point(self, x: float, y: float) -> Point:
        across, down = x / self.width * (self.columns - 1), y / self.height * (self.rows - 1)
        column, row = min(max(int(across), 0), self.columns - 2), min(max(int(down), 0), self.rows - 2)
        s, t, at = across - column, down - row, row * self.columns + column
        below = at + self.columns
        x, y = (
            (1 - t) * ((1 - s) * nodes[at] + s * nodes[at + 1]) + t * ((1 - s) * nodes[below] + s * nodes[below + 1])
            for nodes in (self.xs, self.ys)
        )
        return x, y

    def box(self, box: Box) -> Box:
        """The smallest box on the photograph that holds this one of the flat page."""
        shares = [step / _EDGE_STEPS for step in range(_EDGE_STEPS + 1)]
        rim = [(box.left + share * box.width, y) for share in shares for y in (box.top, box.bottom)]
        rim += ((x, box.top + share * box.height) for share in shares for x in (box.left, box.right))
        return Box.around(Box(*point, *point) for point in (self.point(x, y) for x, y in rim))

    def around(self, x: float, y: float) -> Affine:
        """The map from the flat page to the photograph, near this point of the photograph."""
        flat_x, flat_y = self.width / 2, self.height / 2
        step = self.width / self.columns
        for _ in range(_NEWTON_STEPS):
            (e, f), (a, b), (c, d) = (self.point(flat_x + dx, flat_y + dy) for dx, dy in ((0, 0), (step, 0), (0, step)))
            local = Affine((a - e) / step, (b - f) / step, (c - e) / step, (d - f) / step, e, f)
            frame = Affine.scaling(1, -flat_x, -flat_y).then(local)
            flat_x, flat_y = frame.inverse().point(x, y)
        return frame

    def reframed(self, before: Affine, width: float, height: float, after: Affine) -> "Mesh":
        """For a flat page of this size, from which `before` leads to the present one; `after` moves the photograph."""
        columns, rows = (self.rows, self.columns) if abs(before.b) > abs(before.a) else (self.columns, self.rows)
        grid = ((width * c / (columns - 1), height * r / (rows - 1)) for r in range(rows) for c in range(columns))
        points = [after.point(*self.point(*before.point(x, y))) for x, y in grid]
        xs, ys = (tuple(round(point[axis], 1) for point in points) for axis in range(2))
        return Mesh(round(width, 2), round(height, 2), columns, xs, ys)
