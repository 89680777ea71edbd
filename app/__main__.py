from daifugo.cli import main

main(prog_name="daifugo")
