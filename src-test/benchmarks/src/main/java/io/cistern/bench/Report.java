package io.cistern.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes figures as a Markdown table and as a bar chart. */
final class Report {
  private static final int ROW = 22;
  private static final int LABELS = 430;

  /** The chart's scale is logarithmic: this many pixels for each doubling, from a quarter up. */
  private static final int DOUBLING = 48;

  private Report() {}

  static String table(Figures figures) {
    StringBuilder table =
        new StringBuilder(
            "| Work | Unit | Cistern | Peers | Against the best |\n|---|---|---|---|---|\n");
    for (Figures.Work work : figures.works()) {
      Map<String, Figures.Samples> peers = figures.of(work);
      Figures.Samples cistern = peers.remove("cistern");
      double lead = figures.lead(work);
      table
          .append(
              String.join(
                  " | ",
                  "| " + work.name(),
                  work.unit(),
                  cistern == null ? "" : describe(cistern),
                  peers.entrySet().stream()
                      .map(peer -> peer.getKey() + " " + describe(peer.getValue()))
                      .collect(Collectors.joining(", ")),
                  Double.isFinite(lead) ? round(lead) + "×" : ""))
          .append(" |\n");
    }
    return table.toString();
  }

  static String chart(Figures figures) {
    List<Figures.Work> works =
        figures.works().stream().filter(work -> Double.isFinite(figures.lead(work))).toList();
    int even = LABELS + 2 * DOUBLING;
    int height = (works.size() + 2) * ROW;
    StringBuilder svg =
        new StringBuilder(
            String.format(
                Locale.ROOT,
                "<svg xmlns='http://www.w3.org/2000/svg' width='900' height='%d' font-family='sans-serif' font-size='12'>%n"
                    + "<rect width='100%%' height='100%%' fill='white'/>%n"
                    + "<text x='%d' y='15' text-anchor='middle' font-weight='bold'>Cistern against the best peer (log scale)</text>%n",
                height,
                even));
    int y = ROW;
    for (Figures.Work work : works) {
      double lead = figures.lead(work);
      int end = even + (int) (DOUBLING * Math.max(-2, Math.min(6.5, Math.log(lead) / Math.log(2))));
      svg.append(
          String.format(
              Locale.ROOT,
              "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d' width='%d' height='16' fill='%s'/><text x='%d' y='%d'>%s×</text>%n",
              LABELS - 6,
              y + 15,
              work.name(),
              Math.min(even, end),
              y + 3,
              Math.abs(end - even),
              lead >= 1 ? "#1f6fb2" : "#c2531a",
              Math.max(even, end) + 4,
              y + 15,
              round(lead)));
      y += ROW;
    }
    return svg.append(
            String.format(
                Locale.ROOT, "<path d='M%d %dV%d' stroke='black'/></svg>%n", even, ROW, y))
        .toString();
  }

  /** The median, and the range if there is one. */
  private static String describe(Figures.Samples samples) {
    String least = round(samples.sorted().get(0));
    String most = round(samples.sorted().get(samples.sorted().size() - 1));
    return round(samples.median()) + (least.equals(most) ? "" : " (" + least + "–" + most + ")");
  }

  private static String round(double value) {
    return Double.isInfinite(value)
        ? "never"
        : BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
