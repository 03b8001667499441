//! Enlarging a component to the size of the image, with libjpeg-turbo's weights and rounding.

pub(super) struct Plane<'a> {
    pub(super) samples: &'a [u8],
    pub(super) stride: usize,
    /// Across and down.
    pub(super) size: [usize; 2],
    pub(super) by: [usize; 2],
}

impl Plane<'_> {
    /// The samples for row `y` of the image, and perhaps a few more.
    pub(super) fn row<'a>(
        &'a self,
        y: usize,
        interpolates: bool,
        room: &'a mut Vec<u8>,
    ) -> &'a [u8] {
        let ([width, height], [across, down]) = (self.size, self.by);
        let stored = |row: usize| &self.samples[row.min(height - 1) * self.stride..][..width];
        let near = stored(y / down);
        if across == 1 && (down != 2 || !interpolates) {
            return near;
        }
        let is_lower = y % 2 == 1;
        let far = match down {
            2 => stored(if is_lower { y / 2 + 1 } else { (y / 2).saturating_sub(1) }),
            _ => near,
        };
        // Three parts of the nearer sample to one of the farther, in each direction.
        let column = |x: usize| 3 * u16::from(near[x]) + u16::from(far[x]);
        room.clear();
        match self.by {
            [1, 2] => {
                room.extend((0..width).map(|x| ((column(x) + 1 + u16::from(is_lower)) / 4) as u8))
            }
            [2, 1 | 2] if interpolates && width > 2 => {
                let [left_bias, right_bias] = if down == 2 { [8, 7] } else { [4, 8] };
                room.extend((0..width).flat_map(|x| {
                    let mix = |other, bias| ((3 * column(x) + column(other) + bias) / 16) as u8;
                    [mix(x.saturating_sub(1), left_bias), mix((x + 1).min(width - 1), right_bias)]
                }));
            }
            _ => room.extend(near.iter().flat_map(|sample| std::iter::repeat_n(*sample, across))),
        }
        room
    }
}
