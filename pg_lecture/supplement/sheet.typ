// One student's homework, or its key. The student's name comes from facts.json, and is only text.

#import "layout-exercise.typ": *

#let title = if facts.key [Solutions for #facts.student] else [Homework for #facts.student]
#set document(title: title)
#set page("a4", margin: (x: 2.6cm, y: 2.4cm), numbering: "1")
#set text(10.5pt, font: ("Libertinus Serif", "New Computer Modern Math", "DejaVu Sans Mono"), lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1")
#show heading: set block(above: 1.6em, below: 0.9em)

#if facts.assignment == none [
  #text(18pt, strong(title))

  These exercises follow the chapters and the notation of _Policy gradients, checked_. The numbers were
  drawn for this sheet. Where you are asked to compute, show your working and give three significant
  digits. Where you are asked to derive or implement, fill in the starter file, and mark it with
  `pg-lecture grade FILE`. The command `pg-lecture init DIR` writes the starters into `DIR/exercises`.
] else [
  #let exercises = facts.exercises.at("")
  #text(18pt, strong(words(facts.assignment.title)))

  #strong(title) #h(1fr) #format-points(calc.round(exercises.map(it => it.points).sum(), digits: 2))#if facts.assignment.due != "" [, due #facts.assignment.due]

  The notation and the examples are those of _Policy gradients, checked_.
  #if exercises.any(it => it.kind == "compute") [
    Your numbers were drawn for this sheet. Write what you compute in `answers.txt`, to at least three
    significant digits.
  ]
  #if exercises.any(it => it.kind == "derive") [
    For a derivation, complete either its Python starter or its LaTeX one.
  ]
  Hand in the files under the names that they have.
]

#for (chapter, exercises) in facts.exercises {
  if chapter != "" { heading(facts.titles.at(chapter)) }
  for it in exercises {
    block(above: 1.4em, breakable: false, sticky: facts.key, question(it, strong(it.number)))
    if facts.key {
      block(stroke: (left: 1.5pt + colours.holds), inset: (left: 9pt, y: 2pt), solution(it))
    }
  }
}
