import java.awt.Component;
import java.awt.Dimension;
import java.awt.event.MouseAdapter;
import java.awt.event.MouseEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import javax.swing.*;
import javax.swing.table.DefaultTableModel;

/** The order form in Swing. Each real effect is appended to the log as a JSON line. */
public final class Orders {
    private static Path log;

    private Orders() {}

    private static void record(String event, Object... fields) {
        StringBuilder line = new StringBuilder("{\"event\": \"" + event + "\"");
        for (int i = 0; i < fields.length; i += 2) {
            Object value = fields[i + 1];
            if (value instanceof String text) {
                value = '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\t", "\\t") + '"';
            }
            line.append(", \"").append(fields[i]).append("\": ").append(value);
        }
        try {
            Files.writeString(log, line + "}\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    private static <T extends AbstractButton> T on(T button, Runnable click) {
        button.addActionListener(event -> click.run());
        return button;
    }

    private static Box row(Component... parts) {
        Box box = Box.createHorizontalBox();
        List.of(parts).forEach(box::add);
        return box;
    }

    private static Box labelled(String text, JComponent field) {
        JLabel label = new JLabel(text);
        label.setLabelFor(field);
        return row(label, field);
    }

    private static JPanel address(String kind) {
        JPanel panel = new JPanel();
        panel.setBorder(BorderFactory.createTitledBorder(kind));
        panel.add(on(new JButton("Edit"), () -> record("edit", "address", kind)));
        return panel;
    }

    private static JLabel pad() {
        JLabel pad = new JLabel("Pad");
        pad.setPreferredSize(new Dimension(200, 40));
        pad.setMaximumSize(new Dimension(200, 40));
        pad.setToolTipText("Draw here");
        pad.setComponentPopupMenu(new JPopupMenu());
        pad.getComponentPopupMenu().add(on(new JMenuItem("Duplicate"), () -> record("duplicate")));
        List<List<Integer>> stroke = new ArrayList<>();
        MouseAdapter mouse = new MouseAdapter() {
            @Override public void mouseEntered(MouseEvent event) { record("hover"); }
            @Override public void mouseDragged(MouseEvent event) { stroke.add(List.of(event.getX(), event.getY())); }
            @Override public void mouseReleased(MouseEvent event) { record("up", "stroke", stroke); }
            @Override public void mousePressed(MouseEvent event) {
                stroke.clear();
                mouseDragged(event);
                if (event.getClickCount() > 1) {
                    record("clicks", "count", event.getClickCount());
                }
            }
        };
        pad.addMouseListener(mouse);
        pad.addMouseMotionListener(mouse);
        return pad;
    }

    private static void show(int rows) {
        JFrame window = new JFrame("Orders");
        JTextField customer = new JTextField();
        JPasswordField pin = new JPasswordField();
        JTextArea notes = new JTextArea(2, 20);
        JSpinner quantity = new JSpinner(new SpinnerNumberModel(1, 1, 99, 1));
        JComboBox<String> country = new JComboBox<>(new String[] {"Chile", "Japan", "Norway"});
        JCheckBox express = new JCheckBox("Express");
        JLabel status = new JLabel("Ready");
        JButton archive = on(new JButton("Archive"), () -> record("archive"));
        archive.setEnabled(false);
        customer.addActionListener(event -> record("submit", "customer", customer.getText()));
        country.addActionListener(event -> record("country", "country", country.getSelectedItem()));

        DefaultTableModel orders = new DefaultTableModel(new String[] {"Order", "Buyer", "Total"}, 0);
        for (int n = 1; n <= rows; n++) {
            orders.addRow(new String[] {String.format("A-%05d", n), "Buyer " + n, n * 7 % 1000 + ".50"});
        }
        JTable table = new JTable(orders);
        table.setDefaultEditor(Object.class, null);
        table.getAccessibleContext().setAccessibleName("Open orders");
        table.getSelectionModel().addListSelectionListener(event -> {
            if (!event.getValueIsAdjusting() && table.getSelectedRow() >= 0) {
                record("pick", "order", orders.getValueAt(table.getSelectedRow(), 0));
            }
        });
        JScrollPane scroller = new JScrollPane(table);
        scroller.setPreferredSize(new Dimension(600, 200));
        scroller.getVerticalScrollBar().addAdjustmentListener(event -> {
            if (event.getValue() > 0) {
                record("scroll");
            }
        });

        Timer saved = new Timer(700, event -> status.setText("Order saved"));
        saved.setRepeats(false);
        JButton save = on(new JButton("Save"), () -> {
            record("save", "customer", customer.getText(), "pin", new String(pin.getPassword()), "quantity", quantity.getValue(),
                "country", country.getSelectedItem(), "express", express.isSelected(), "notes", notes.getText());
            status.setText("Saving");
            saved.start();
        });
        JButton delete = on(new JButton("Delete all"), () -> {
            if (JOptionPane.showConfirmDialog(window, "Remove every order?", "Are you sure?", JOptionPane.YES_NO_OPTION) == 0) {
                orders.setRowCount(0);
                record("delete_all");
            }
        });
        window.setJMenuBar(new JMenuBar());
        window.getJMenuBar().add(new JMenu("File")).add(on(new JMenuItem("Export"), () -> record("export")));
        window.getRootPane().registerKeyboardAction(event -> record("shortcut"), KeyStroke.getKeyStroke("control G"),
            JComponent.WHEN_IN_FOCUSED_WINDOW);

        Box page = Box.createVerticalBox();
        List.of(labelled("Customer", customer), labelled("PIN", pin), labelled("Quantity", quantity),
            labelled("Country", country), row(express), labelled("Code", new JTextField()), labelled("Notes", notes),
            row(address("Billing"), address("Shipping"), pad()), scroller, row(save, delete, archive, status)).forEach(page::add);
        window.add(page);
        window.setDefaultCloseOperation(WindowConstants.EXIT_ON_CLOSE);
        window.setSize(640, 560);
        window.setVisible(true);
        record("ready");
    }

    public static void main(String[] args) {
        log = Path.of(args[0]);
        SwingUtilities.invokeLater(() -> show(args.length > 1 ? Integer.parseInt(args[1]) : 20));
    }
}
