// The case report. formats/report.py supplies the data, and none of it is ever read as markup.
#let report = json(bytes(sys.inputs.report))
#let (ink, muted, rule, accent) = ("#171d26", "#5a6676", "#d3dae3", "#0b7a72").map(rgb)

#set document(title: "Case report", author: (), date: none)
#set text(
  font: ("Inter", "Segoe UI", "Helvetica Neue", "Noto Sans", "Liberation Sans", "Arial", "DejaVu Sans"),
  size: 9pt, fill: ink, ligatures: false, features: (calt: 0),
)
#let small(body) = text(size: 7.5pt, fill: muted, body)
#set page(paper: "a4", margin: (x: 18mm, top: 18mm, bottom: 20mm), footer: context small[
  #report.name #h(1fr) Scrubline case report #h(8pt) #counter(page).display("1 / 1", both: true)
])
#show heading: set text(size: 11.5pt, weight: "semibold")
#show heading: set block(above: 20pt, below: 7pt)
#show table: set text(number-width: "tabular")
#set table(stroke: (_, y) => (bottom: if y == 0 { 0.7pt + muted } else { 0.4pt + rule }), inset: (x: 4pt, y: 4.6pt))

#let paint(item) = if item.guessed {
  tiling(size: (4pt, 4pt), {
    place(rect(width: 4pt, height: 4pt, fill: rgb(item.colour).lighten(65%)))
    for shift in (-4pt, 0pt, 4pt) {
      place(line(start: (shift - 1pt, 5pt), end: (shift + 5pt, -1pt), stroke: 1.2pt + rgb(item.colour)))
    }
  })
} else { rgb(item.colour) }
#let swatch(item) = box(width: 7pt, height: 7pt, radius: 1.5pt, fill: paint(item))
#let named(item) = grid(
  columns: (12pt, 1fr), align: top, swatch(item), [#item.name#if item.guessed [ #small[(guess)]]],
)

#text(size: 8pt, weight: "semibold", fill: accent, tracking: 0.8pt)[CASE REPORT]
#block(above: 9pt, below: 16pt, text(size: 20pt, weight: "semibold", report.title))
#grid(
  columns: calc.min(4, report.details.len()), column-gutter: 28pt, row-gutter: 11pt,
  ..report.details.map(((key, value)) => stack(spacing: 5pt, small(key), value)),
)

#if report.ribbon.len() > 0 {
  heading[Timeline]
  layout(size => block(width: 100%, height: 50pt, {
    for at in report.marks {
      place(dx: at * 100% - 2.5pt, polygon(fill: ink, (0pt, 0pt), (5pt, 0pt), (2.5pt, 4.5pt)))
    }
    for item in report.ribbon {
      let width = item.width * size.width
      let label = par(leading: 2.5pt, text(size: 7pt, item.name))
      let fits = width > 24pt and item.name.split().all(word => measure(text(size: 7pt, word)).width < width - 7pt)
      place(dx: item.start * 100%, dy: 6pt, box(
        width: calc.max(0.4pt, width - 0.6pt), height: 30pt, fill: paint(item), radius: 1.5pt, inset: (x: 3pt),
        if fits and measure(label, width: width - 7pt).height < 26pt { align(horizon, label) },
      ))
    }
    for (at, time) in report.ticks.filter(((at, _)) => at < 0.95) {
      place(dx: at * 100%, dy: 38pt, line(length: 9pt, angle: 90deg, stroke: 0.5pt + rule))
      place(dx: at * 100% + 2.5pt, dy: 41.5pt, small(time))
    }
  }))
  let keys = (
    if report.ribbon.any(item => item.guessed) [Hatched stretches are a model’s guesses, which nobody has confirmed.],
    if report.marks.len() > 0 [Triangles mark events.],
  )
  block(above: 5pt, small(keys.filter(key => key != none).join[ ]))
}

#let bar(row) = box(width: 100%, height: 9pt, {
  place(rect(width: row.bar * 100%, height: 9pt, radius: 1.5pt, fill: paint(row)))
  if row.spread.len() > 0 {
    let (lower, median, upper) = row.spread.map(at => at * 100%)
    place(line(start: (lower, 4.5pt), end: (upper, 4.5pt), stroke: 0.9pt + ink))
    place(dx: median - 2.2pt, dy: 2.3pt, circle(radius: 2.2pt, fill: white, stroke: 0.9pt + ink))
  }
})

#for part in report.tables {
  heading(part.title + "s")
  let others = if part.compared { ([Median], [Middle half], [Cases]) } else { () }
  block(sticky: true, below: 5pt, small[
    #part.note #if part.compared [The bar is this case; the ring and line are the others’ median and middle half.]
  ])
  table(
    columns: (1fr, 42pt, 52pt, 80pt, ..(42pt, 76pt, 32pt).slice(0, others.len())),
    align: (x, _) => horizon + if x in (0, 3) { left } else { right },
    table.header(..(part.title, [First at], [This case], [], ..others).map(small)),
    ..part.rows.map(row => (
      named(row), text(fill: muted, row.start), text(weight: "semibold", row.time), pad(left: 6pt, bar(row)),
      ..row.others.slice(0, others.len()).map(cell => text(fill: muted, cell)),
    )).flatten(),
  )
  if part.more != "" { small(part.more) }
}

#for part in report.lists {
  heading(part.title)
  table(
    columns: (44pt, 44pt, 1fr, 80pt), align: (right, right, left, right),
    table.header(..([At], [Lasting], h(8pt), [Origin]).map(small)),
    ..part.rows.map(((at, length, said, origin)) => (
      at, text(fill: muted, length), pad(left: 8pt, said), text(fill: muted, origin),
    )).flatten(),
  )
  if part.more != "" { small(part.more) }
}

#if report.ribbon.len() + report.tables.len() + report.lists.len() == 0 {
  block(above: 24pt, text(fill: muted)[This case has no phases, instruments or events yet.])
}

#if report.stills.len() > 0 {
  heading[Stills]
  grid(columns: (1fr,) * 3, column-gutter: 9pt, row-gutter: 12pt, ..report.stills.map(still => block(breakable: false, {
    let hidden = still.picture == none
    block(
      width: 100%, height: 96pt, radius: 3pt, clip: true, below: 6pt, fill: if hidden { rule } else { black },
      align(center + horizon, if hidden { small[Picture hidden] } else {
        image(bytes(still.picture), format: "svg", width: 100%, height: 100%, fit: "contain", alt: still.name)
      }),
    )
    set text(size: 8pt)
    grid(columns: (1fr, auto), column-gutter: 4pt, named(still), small(still.time))
  })))
}

#block(above: 20pt, breakable: false, width: 100%, stroke: (top: 0.4pt + rule), inset: (top: 7pt), {
  small(report.remarks.join(linebreak()))
})
