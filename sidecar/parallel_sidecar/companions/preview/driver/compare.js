// Draws two PNGs side by side, with a frame around what differs. It runs on a blank page.
async ([page, ...encoded]) => {
  const [GAP, HEAD, AROUND] = [16, 48, 6];
  const images = encoded.map((one) => Object.assign(new Image(), { src: `data:image/png;base64,${one}` }));
  await Promise.all(images.map((image) => image.decode()));
  const [width, height] = ["width", "height"].map((side) => Math.max(...images.map((image) => image[side])));
  const easel = (width, height) => Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");

  const [before, after] = images.map((image) => {
    const pen = easel(width, height);
    pen.drawImage(image, 0, 0);
    return new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer);
  });
  let [differing, left, top, right, bottom] = [0, width, height, 0, 0];
  for (let at = 0; at < before.length; at++) {
    if (before[at] === after[at]) continue;
    const [x, y] = [at % width, Math.floor(at / width)];
    differing++;
    left = Math.min(left, x);
    top = Math.min(top, y);
    right = Math.max(right, x + 1);
    bottom = y + 1;
  }

  const pen = easel(2 * width + 3 * GAP, HEAD + height + GAP);
  pen.fillStyle = "#1f2937";
  pen.fillRect(0, 0, pen.canvas.width, pen.canvas.height);
  Object.assign(pen, { font: "bold 26px sans-serif", fillStyle: "#fff", strokeStyle: "#e11d48", lineWidth: 3 });
  images.forEach((image, index) => {
    const x = GAP + index * (width + GAP);
    pen.fillText(`${index ? "After" : "Before"}  ${page}`, x, HEAD - 14, width);
    pen.drawImage(image, x, HEAD);
    if (differing)
      pen.strokeRect(x + left - AROUND, HEAD + top - AROUND, right - left + 2 * AROUND, bottom - top + 2 * AROUND);
  });
  return {
    picture: pen.canvas.toDataURL().split(",")[1],
    changed: differing / before.length,
    box: differing ? [left, top, right, bottom] : null,
  };
}
