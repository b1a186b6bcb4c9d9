"""From verdicts and corrections to families, trees and parents."""
