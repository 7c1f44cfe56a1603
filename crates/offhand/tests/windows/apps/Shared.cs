// What the two .NET order forms share. They are C# 5, which the compiler that comes with Windows takes.
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

static class Log {
    public static string Path;

    static string Json(object value) {
        var text = value as string;
        if (text == null) return value.ToString().ToLowerInvariant();
        return "\"" + string.Concat(text.Replace("\r", "").Select(unit => "\\u" + ((int)unit).ToString("x4"))) + "\"";
    }

    // Appends a real effect as a JSON line. The fields are names and values in turn.
    public static void Record(string kind, params object[] fields) {
        var line = "{\"event\":" + Json(kind);
        for (var at = 0; at < fields.Length; at += 2) line += "," + Json(fields[at]) + ":" + Json(fields[at + 1]);
        var bytes = Encoding.ASCII.GetBytes(line + "}\n");
        using (var file = new FileStream(Path, FileMode.Append, FileAccess.Write, FileShare.ReadWrite)) {
            file.Write(bytes, 0, bytes.Length);
        }
    }
}

public class Order {
    public string Number { get; set; }
    public string Buyer { get; set; }
    public string Total { get; set; }

    public static List<Order> Many(string[] args) {
        return Enumerable.Range(1, args.Length > 1 ? int.Parse(args[1]) : 20)
            .Select(n => new Order { Number = "A-" + n.ToString("00000"), Buyer = "Buyer " + n, Total = n * 7 % 1000 + ".50" })
            .ToList();
    }
}
